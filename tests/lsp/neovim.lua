-- Use gitmem in Neovim as a user would, and print what was seen as JSON.
local seen = {}

local function wait(condition)
  assert(vim.wait(90000, condition, 20), debug.traceback("it never happened"))
end

local function use()
  wait(function() return #vim.lsp.get_clients({ bufnr = 0 }) > 0 end)
  local code = vim.api.nvim_get_current_buf()

  -- With a line above it that is not saved, the timeout is on line 6.
  vim.api.nvim_buf_set_lines(code, 0, 0, true, { "# A greeting: 😀" })
  vim.api.nvim_win_set_cursor(0, { 6, 4 })
  vim.lsp.buf.hover()
  wait(function() return vim.b[code].lsp_floating_preview ~= nil end)
  local popup = vim.b[code].lsp_floating_preview
  seen.hover = table.concat(vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(popup), 0, -1, true))
  vim.api.nvim_win_close(popup, true)

  vim.api.nvim_buf_set_lines(code, 5, 6, true, { "    timeout = len('😀')" })
  wait(function() return #vim.diagnostic.get(code) > 0 end)
  local diagnostic = vim.diagnostic.get(code)[1]
  seen.warning = diagnostic.message
  seen.marked = vim.api.nvim_buf_get_text(
    code, diagnostic.lnum, diagnostic.col, diagnostic.end_lnum, diagnostic.end_col, {}
  )

  vim.api.nvim_win_set_cursor(0, { 14, 4 })
  vim.lsp.buf.code_action({
    filter = function(action) return action.title:find("remember") ~= nil end,
    apply = true,
  })
  wait(function() return vim.api.nvim_get_current_buf() ~= code end)
  vim.api.nvim_buf_set_lines(0, 0, 1, true, { "Headers may be empty." })
  vim.cmd.write()
  wait(function() return vim.fn.glob(".gitmem/notes/*.md") ~= "" end)
  -- Neovim 0.12 ignores a server's call to refresh the lenses of a buffer that has been edited.
  vim.api.nvim_set_current_buf(code)
  vim.api.nvim_buf_set_lines(code, 0, 1, true, {})
  wait(function()
    seen.lenses = vim.tbl_map(
      function(each) return each.lens.command.title end, vim.lsp.codelens.get({ bufnr = code })
    )
    return #seen.lenses == 2
  end)
end

local is_done, failure = pcall(use)
seen.failure = not is_done and failure or nil
io.stdout:write(vim.json.encode(seen))
io.stdout:flush()
-- The server must end even so.
vim.uv.kill(vim.fn.getpid(), "sigkill")
