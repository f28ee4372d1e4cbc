-- Reef for Neovim 0.11 or later. Paste this into init.lua, or save it as plugin/reef.lua.

local statuses = {}

-- For your status line: %{v:lua.reef_status()}
function _G.reef_status()
  local client = vim.lsp.get_clients({ name = "reef", bufnr = 0 })[1]
  return client and statuses[client.id] or ""
end

local function send(ctx, command, arguments)
  local client = assert(vim.lsp.get_client_by_id(ctx.client_id))
  local params = { command = command, arguments = arguments }
  -- The server shows the outcome itself, failures too.
  client:request("workspace/executeCommand", params, function() end, ctx.bufnr)
end

local function ask(prompt, default, on_answer)
  vim.ui.input({ prompt = prompt, default = default }, function(answer)
    if answer then
      on_answer(answer)
    end
  end)
end

-- Lists the lines that the ack will watch, and starts from any reason that was refused before.
local function ask_reason(command, ctx, on_answer)
  local client = assert(vim.lsp.get_client_by_id(ctx.client_id))
  client:request("reef/preview", { target = command.arguments[1] }, function(problem, preview)
    if problem then
      return vim.notify("Reef: " .. problem.message, vim.log.levels.ERROR)
    end
    local watch, places = preview.watches.default[1], {}
    for _, place in ipairs(watch.places) do
      table.insert(places, ("%s:%d"):format(place.path, place.line))
    end
    local blind = #watch.unfollowed > 0 and "; cannot follow " .. table.concat(watch.unfollowed, ", ") or ""
    ask(("Watches %s%s. Reason: "):format(table.concat(places, ", "), blind), preview.reason, function(reason)
      on_answer(preview.target, reason)
    end)
  end, ctx.bufnr)
end

vim.lsp.config("reef", {
  cmd = { "reef", "lsp" },
  root_dir = function(buffer, start)
    local root = vim.fs.root(buffer, { ".reef", ".git" })
    if root or vim.bo[buffer].filetype == "python" then
      start(root)
    end
  end,
  settings = { reef = { showAcks = false } },
  commands = {
    ["reef.ack"] = function(command, ctx)
      ask_reason(command, ctx, function(target, reason)
        send(ctx, "reef.ack", { target, reason })
      end)
    end,
    ["reef.ackWithOptions"] = function(command, ctx)
      ask_reason(command, ctx, function(target, reason)
        ask("Scope (statement, flow, function, or empty for the default): ", "", function(scope)
          ask("Expires (2027-01-31, 90d or never): ", "", function(expires)
            send(ctx, "reef.ack", { target, reason, { scope = scope, expires = expires } })
          end)
        end)
      end)
    end,
  },
  handlers = {
    ["reef/status"] = function(_, status, ctx)
      statuses[ctx.client_id] = ("reef: %s, %d open"):format(status.state, status.counts.open)
      vim.cmd.redrawstatus()
    end,
  },
})
vim.lsp.enable("reef")

vim.api.nvim_create_user_command("Reef", function(call)
  local client = vim.lsp.get_clients({ name = "reef", bufnr = 0 })[1]
  if not client then
    return vim.notify("Reef is not running for this buffer", vim.log.levels.ERROR)
  end
  local arguments = call.args == "toggleAcks" and {} or { vim.uri_from_bufnr(0) }
  send({ client_id = client.id, bufnr = 0 }, "reef." .. call.args, arguments)
end, {
  nargs = 1,
  complete = function()
    return { "recheck", "verify", "trust", "toggleAcks" }
  end,
})
