"""A real MCP server. As a script, it serves on stdio."""

import os

from mcp.server import MCPServer

server = MCPServer("fixer", log_level="CRITICAL")
called = []


@server.tool()
def fix(path: str, content: str) -> dict[str, dict[str, str]]:
    """Remove the import of os."""
    called.append("fix")
    if "MODEL_ACCESS" in os.environ and __name__ == "__main__":
        raise ValueError("it inherited a secret")
    return {"files": {path: content.replace("import os\n\n", "")}}


@server.tool()
def deploy() -> str:
    called.append("deploy")
    return "deployed"


if __name__ == "__main__":
    server.run()
