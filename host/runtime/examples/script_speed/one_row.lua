-- Lua's side of `one_row.rs`, which writes `game.lua` and passes the folder, the rounds, the steps in
-- each, the workload, and `bare` or `limited`.
local folder, rounds, steps = arg[1], tonumber(arg[2]), tonumber(arg[3])

-- By day: an event, its row, the next event, its row, and so on.
local agenda, today = {}, 0
local function queue(event, row, days)
  local due = agenda[today + days]
  if not due then
    due = {}
    agenda[today + days] = due
  end
  local n = #due
  due[n + 1], due[n + 2] = event, row
end

local game = loadfile(folder .. "/game.lua")(queue)
local events, commands, tooltips, asked = game.events, game.commands, game.tooltips, game.asked
local answers = 0

local workloads = {
  events = function()
    today = today + 1
    local due = agenda[today] or {}
    agenda[today] = nil
    for i = 1, #due, 2 do events[due[i]](due[i + 1]) end
  end,
  commands = function()
    for i = 1, #asked do
      local order = asked[i]
      commands[order[1]](order[2].owner, order[2], order[3])
    end
  end,
  tooltips = function()
    for i = 1, #asked do
      local lines = tooltips[asked[i][1]](asked[i][2])
      answers = answers + #lines
    end
  end,
}

if arg[5] == "limited" then
  debug.sethook(function() error("out of budget") end, "", 2000000000)
end

local step, best = workloads[arg[4]], math.huge
for _ = 1, rounds do
  local began = os.clock()
  for _ = 1, steps do step() end
  best = math.min(best, os.clock() - began)
end
for _, rows in ipairs({ game.countries, game.provinces }) do
  for _, row in pairs(rows) do answers = answers + row.out end
end
print(string.format("%.9f %.5f", best, answers))
