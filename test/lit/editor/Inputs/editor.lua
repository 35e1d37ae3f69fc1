-- Drives `jadec lsp` through Neovim's own client. A place in a file is given as text, with a `^` for the cursor.

local M = {}
local timeout = 1000 * tonumber(os.getenv("JADE_TEST_TIMEOUT") or 60)
local client

function M.same(got, wanted)
    if not vim.deep_equal(got, wanted) then
        error("expected " .. vim.inspect(wanted) .. ", got " .. vim.inspect(got), 2)
    end
end

function M.holds(text, part)
    if not text:find(part, 1, true) then error("`" .. part .. "` is not in: " .. text, 2) end
end

function M.open(path)
    vim.cmd("silent hide edit " .. vim.fn.fnameescape(path))
    vim.lsp.buf_attach_client(0, client.id)
end

function M.text() return table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, true), "\n") end

function M.write(text) vim.api.nvim_buf_set_lines(0, 0, -1, true, vim.split(text, "\n")) end

function M.replace(old, new)
    local first, last = M.text():find(old, 1, true)
    M.write(M.text():sub(1, first - 1) .. new .. M.text():sub(last + 1))
end

function M.move(place)
    local start = assert(M.text():find(place:gsub("%^", ""), 1, true), place)
    local lines = vim.split(M.text():sub(1, start + place:find("^", 1, true) - 2), "\n")
    vim.api.nvim_win_set_cursor(0, { #lines, #lines[#lines] })
end

-- Gives the result, or nothing and the error's message.
function M.ask(method, place, extra)
    if place then M.move(place) end
    local params = vim.tbl_extend("force", vim.lsp.util.make_position_params(), extra or {})
    local name = method:find("/") and method or "textDocument/" .. method
    local reply = assert(client.request_sync(name, params, timeout, 0))
    return reply.result, reply.err and reply.err.message
end

-- As `file:line:column`, with columns in bytes, as Neovim has converted them.
function M.places(locations)
    return vim.tbl_map(function(item)
        return string.format("%s:%d:%d", vim.fn.fnamemodify(item.filename, ":t"), item.lnum, item.col)
    end, vim.lsp.util.locations_to_items(locations, "utf-16"))
end

-- Those of the current file, or of another. The server publishes them before it answers a hover.
function M.diagnostics(path)
    M.ask("hover")
    return vim.diagnostic.get(path and vim.fn.bufnr(path) or 0)
end

function M.codes(path) return vim.tbl_map(function(found) return found.code end, M.diagnostics(path)) end

-- Types a text with a `^` in place of `old`, asks there, and takes it back.
function M.askTyping(method, old, typed, extra)
    local before = M.text()
    M.replace(old, (typed:gsub("%^", "")))
    local result = M.ask(method, typed, extra)
    M.write(before)
    return result
end

function M.apply(edit)
    local current = vim.api.nvim_get_current_buf()
    vim.lsp.util.apply_workspace_edit(edit, "utf-16")
    for uri in pairs(edit.changes) do vim.lsp.buf_attach_client(vim.uri_to_bufnr(uri), client.id) end
    vim.api.nvim_set_current_buf(current)
end

function M.run(test)
    vim.o.virtualedit = "onemore"
    local id = vim.lsp.start_client({
        cmd = { "jadec", "lsp" }, root_dir = vim.fn.getcwd(), flags = { debounce_text_changes = 0 },
    })
    client = vim.lsp.get_client_by_id(id)
    local isPassed, failure = xpcall(function()
        assert(vim.wait(timeout, function() return client.initialized end, 5))
        test()
    end, debug.traceback)
    if not isPassed then io.stderr:write(failure, "\n") end
    vim.cmd(isPassed and "qall!" or "cquit")
end

return M
