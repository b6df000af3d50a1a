// Runs the grammar on the engine that VS Code highlights with.

const assert = require("node:assert");
const { readFileSync } = require("node:fs");
const { test } = require("node:test");
const oniguruma = require("vscode-oniguruma");
const textmate = require("vscode-textmate");

const CASES = [
  ["harvest.0001 = {", "harvest.0001", "entity.name.function"],
  ["  buğday >= -0.25 # çok", "buğday", "variable.other.property"],
  ["  buğday >= -0.25 # çok", "-0.25", "constant.numeric"],
  ["  buğday >= -0.25 # çok", "# çok", "comment.line"],
  ["  date < 1444.11.11", "1444.11.11", "constant.numeric"],
  ["  Nor = { owner = ROOT }", "Nor", "keyword.control"],
  ["  Nor = { owner = ROOT }", "ROOT", "variable.language"],
  ["  north = yes", "north", "variable.other.property"],
  ["  every_town = { scope:x.gold = $N|5$ }", "every_town", "support.function"],
  ["  every_town = { scope:x.gold = $N|5$ }", "scope", "support.type"],
  ["  every_town = { scope:x.gold = $N|5$ }", "$N|5$", "variable.parameter"],
  ['  a = "# [gold] \\" b" c = @rate', "[gold]", "variable.other.placeholder"],
  ['  a = "# [gold] \\" b" c = @rate', "@rate", "variable.other.constant"],
  ["  a = @[ rate * 2 ]", "rate", "variable.other.constant"],
];

test("each kind of token has its scope", async () => {
  await oniguruma.loadWASM(readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm")));
  const registry = new textmate.Registry({
    onigLib: Promise.resolve(oniguruma),
    loadGrammar: async () => require("./bsm.tmLanguage.json"),
  });
  const grammar = await registry.loadGrammar("source.bsm");
  for (const [line, word, scope] of CASES) {
    const { tokens } = grammar.tokenizeLine(line, textmate.INITIAL);
    const token = tokens.find((it) => line.slice(it.startIndex, it.endIndex) === word);
    assert.ok(token?.scopes.at(-1).startsWith(scope), `${word} in ${line}: ${token?.scopes}`);
  }
});
