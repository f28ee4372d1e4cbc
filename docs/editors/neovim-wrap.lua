-- Acks inside other language servers, for Neovim 0.11 or later. Paste this into init.lua.

-- Keep the ones that you use. With nvim-lspconfig, `cmd` is all that you need to set.
local servers = {
  ruff = { "ruff server", { "python" } },
  basedpyright = { "basedpyright-langserver --stdio", { "python" } },
  ts_ls = { "typescript-language-server --stdio", { "javascript", "typescript" } },
  gopls = { "gopls", { "go" } },
  clangd = { "clangd", { "c", "cpp" } },
}
for name, server in pairs(servers) do
  local command = vim.split(server[1], " ")
  if vim.fn.executable(command[1]) == 1 then
    vim.lsp.config(name, {
      cmd = { "reef", "wrap", "--", unpack(command) },
      filetypes = server[2],
      root_markers = { ".reef", ".git" },
    })
    vim.lsp.enable(name)
  end
end

-- Ask for a reason at the prompt. Without the rest of this file, Reef opens a draft for it.
local function ask(prompt, on_answer)
  vim.ui.input({ prompt = prompt }, function(answer)
    if answer then
      on_answer(answer)
    end
  end)
end

local questions = {
  ack = function(send)
    ask("Reason: ", send)
  end,
  ackWithOptions = function(send)
    ask("Reason: ", function(reason)
      ask("Scope (statement, flow, function, or empty for the default): ", function(scope)
        ask("Expires (2027-01-31, 90d, or empty for never): ", function(expires)
          send(reason, { scope = scope, expires = expires })
        end)
      end)
    end)
  end,
}

vim.api.nvim_create_autocmd("LspAttach", {
  callback = function(event)
    local client = assert(vim.lsp.get_client_by_id(event.data.client_id))
    -- Each wrapper has commands of its own, such as reef.wrap.5f3a09c1.ack.
    for _, id in ipairs(vim.tbl_get(client.server_capabilities, "executeCommandProvider", "commands") or {}) do
      local question = questions[id:match("^reef%.wrap%.%x+%.(%a+)$")]
      if question then
        client.commands[id] = function(command, ctx)
          question(function(...)
            local params = { command = id, arguments = { command.arguments[1], ... } }
            -- Reef shows the outcome itself, failures too.
            client:request("workspace/executeCommand", params, function() end, ctx.bufnr)
          end)
        end
      end
    end
  end,
})
