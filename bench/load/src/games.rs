//! Writes large games, laid out as people write them.

use std::fmt::Write;
use std::fs;
use std::path::Path;

const PROJECT: &str = r#"id = large
version = "1.0.0"
start_date = 1444.11.11
languages = { en tr }
tables = {
    country = {
        gold = fixed  prestige = fixed  at_war = bool
        stability = { type = int min = -3 max = 3 }
        capital = { link = province }  tech = { set = technology }  ally = { set = country }
        tax_rate = { type = stat default = 0.2 }
    }
    province = {
        development = fixed  unrest = fixed  population = int  food = fixed  wood = fixed  stone = fixed
        iron = fixed  x = int  y = int  height = fixed  coastal = bool  fortified = bool  founded = date
        owner = { link = country reverse = owned_province }
    }
}
types = { technology = { folder = "common/technologies" fields = {
    tier = int  name = loc  needs = { set = technology }
    cost = { formula = country }  allowed = { condition = country }
} } }
"#;

/// Each `§` stands for the number of the set of records.
const FILES: [(&str, &str); 8] = [
    (
        "events",
        "# The harvest fails, and the owner decides who pays for it.
famine_§ = {
\tscope = province
\tpulse = monthly
\tchance = 2.5
\tcooldown = { years = 5 }
\trecipient = owner
\ttitle = famine_§_title
\ttrigger = {
\t\tdevelopment > 12
\t\tOR = {
\t\t\tunrest >= 3.5
\t\t\towner.stability < 0
\t\t}
\t\towner = {
\t\t\tis_solvent_§ = yes
\t\t\tNOT = { has_tech = invention_§ }
\t\t}
\t}
\timmediate = {
\t\tmultiply_food = 0.5
\t\towner = { save_scope_as = ruler }
\t}
\toption = {
\t\tname = famine_§_aid
\t\tai_chance = { value = 10 add = owner.prestige }
\t\teffect = {
\t\t\tscope:ruler = { pay_relief_§ = { AMOUNT = 25 } }
\t\t\tsubtract_unrest = 2
\t\t}
\t}
\toption = {
\t\tname = famine_§_ignore
\t\teffect = {
\t\t\tif = {
\t\t\t\tlimit = { coastal = no }
\t\t\t\tadd_unrest = 4
\t\t\t}
\t\t\telse = { owner = { add_modifier = { modifier = hunger_§ years = 2 } } }
\t\t}
\t}
}
",
    ),
    (
        "common/conditions",
        "is_solvent_§ = {\n\tgold > upkeep_§\n\tat_war = no\n\tany_owned_province = { count >= 2 development > 5 }\n}\n",
    ),
    (
        "common/formulas",
        "upkeep_§ = {\n\tvalue = 10\n\tsum_owned_province = { value = development }\n\tmultiply = tax_rate\n\tmin = 1\n}\n",
    ),
    (
        "common/effects",
        "pay_relief_§ = {\n\tsubtract_gold = $AMOUNT$\n\tevery_ally = {\n\t\tlimit = { gold > $AMOUNT$ }\n\t\tadd_prestige = 0.5\n\t}\n}\n",
    ),
    ("common/modifiers", "hunger_§ = {\n\tscope = country\n\tpercent = { tax_rate = -10 }\n}\n"),
    (
        "common/technologies",
        "invention_§ = {\n\ttier = 3\n\tname = invention_§_name\n\tneeds = { invention_0 }\n\tcost = { value = 100 add = prestige }\n\tallowed = { stability >= 0 }\n}\n",
    ),
    (
        "localization/en",
        "\tfamine_§_title = \"Famine in the lands of [owner]\"\n\tfamine_§_aid = \"Open the granaries\"\n\tfamine_§_ignore = \"They will manage\"\n\tinvention_§_name = \"Crop rotation\"\n",
    ),
    (
        "localization/tr",
        "\tfamine_§_title = \"[owner] topraklarında kıtlık\"\n\tfamine_§_aid = \"Ambarları açın\"\n\tfamine_§_ignore = \"Başlarının çaresine bakarlar\"\n",
    ),
];

const SETS_PER_FILE: usize = 200;

fn write(root: &Path, path: &str, text: &str) {
    let path = root.join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

/// Events, scripts, records and text, of at least this many bytes.
pub fn scripts(root: &Path, bytes: usize) {
    write(root, "project.bsm", PROJECT);
    let (mut written, mut first) = (0, 0);
    while written < bytes {
        for (folder, records) in FILES {
            let sets = first..first + SETS_PER_FILE;
            let mut text: String = sets.map(|set| records.replace('§', &set.to_string())).collect();
            if let Some(language) = folder.strip_prefix("localization/") {
                text = format!("{language} = {{\n{text}}}\n");
            }
            write(root, &format!("{folder}/{first:06}.bsm"), &text);
            written += text.len();
        }
        first += SETS_PER_FILE;
    }
}

/// A setup of this many provinces, each with all 14 fields.
pub fn setup(root: &Path, rows: usize) {
    const ROWS_PER_FILE: usize = 100_000;
    write(root, "project.bsm", PROJECT);
    write(root, "setup/country/all.bsm", &(0..1000).map(|n| format!("c{n} = {{ }}\n")).collect::<String>());
    for first in (0..rows).step_by(ROWS_PER_FILE) {
        let mut text = String::new();
        for row in first..rows.min(first + ROWS_PER_FILE) {
            let [a, b, c] = [row * 7 % 97, row * 13 % 1000, row * 31 % 5000];
            _ = writeln!(
                text,
                "p{row} = {{ development = {a}.5 unrest = 0.{a} population = {c} food = {b} wood = {a} stone = {c}.25 \
                 iron = {a} x = {b} y = {c} height = -{a}.1 coastal = yes fortified = no founded = 1{b:03}.1.1 owner = c{b} }}"
            );
        }
        write(root, &format!("setup/province/{first:07}.bsm"), &text);
    }
}
