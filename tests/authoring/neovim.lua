-- Does what a person would, with Neovim's own commands, and looks at its buffers.

local function await(what, holds)
    assert(vim.wait(20000, holds, 5), "no " .. what)
end

local function line()
    return vim.api.nvim_get_current_line()
end

local function go_to(word)
    vim.api.nvim_win_set_cursor(0, { vim.fn.line("."), assert(line():find(word, 1, true)) - 1 })
end

local function edit()
    await("server", vim.lsp.buf.server_ready or function() return #vim.lsp.get_clients({ bufnr = 0 }) > 0 end)
    local own = vim.api.nvim_get_current_buf()

    vim.api.nvim_set_current_line('sell_harvest.effect+={log="🌼ğ" set_crop=çiğdme add_gold=1}')
    await("diagnostic", function() return #vim.diagnostic.get(0) == 1 end)
    local mistake = vim.diagnostic.get(0)[1]
    assert(line():sub(mistake.col + 1, mistake.end_col) == "çiğdme")

    go_to("çiğdme")
    vim.ui.select = function(actions, _, choose) choose(actions[1]) end
    vim.lsp.buf.code_action()
    await("fix", function() return line():find("=çiğdem ") and #vim.diagnostic.get(0) == 0 end)

    local format = vim.lsp.buf.format or vim.lsp.buf.formatting_sync
    format()
    assert(line() == 'sell_harvest.effect += { log = "🌼ğ" set_crop = çiğdem add_gold = 1 }', line())

    go_to("çiğdem")
    vim.lsp.buf.hover()
    await("hover", function() return #vim.api.nvim_list_wins() == 2 end)
    local hover = vim.api.nvim_list_wins()[2]
    assert(table.concat(vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(hover), 0, -1, true)):find("Saffron"))
    vim.api.nvim_win_close(hover, true)

    go_to("_gold")
    local offers = vim.lsp.buf_request_sync(0, "textDocument/completion", vim.lsp.util.make_position_params(0, "utf-16"), 20000)
    assert(vim.inspect(offers):find('"add_people"'))

    vim.lsp.buf.references()
    await("references", function() return #vim.fn.getqflist() > 10 end)
    vim.cmd("cclose")

    vim.lsp.buf.definition()
    await("definition", function() return vim.fn.expand("%:t") == "project.bsm" end)
    assert(vim.fn.expand("<cword>") == "gold")

    vim.api.nvim_set_current_buf(own)
    go_to("_gold")
    vim.lsp.buf.rename("altın")
    await("rename", function() return line():find("add_altın = 1") end)
    vim.cmd("silent wall")
    local checked = vim.fn.system({ "bsm", "check", "baharat", "--deny-warnings" })
    assert(vim.v.shell_error == 0, checked)
end

local ok, why = xpcall(edit, debug.traceback)
print(ok and "all is well" or why)
vim.cmd(ok and "qall!" or "cquit")
