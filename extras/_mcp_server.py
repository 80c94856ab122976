"""The MCP server of mcp_tools.py. It knows nothing of LangChain: any MCP client can use it.

Never print() in a server that uses stdio: its standard output carries the protocol.
"""

from mcp.server.mcpserver import MCPServer

server = MCPServer("limits", log_level="CRITICAL")  # its log would appear in the lesson's terminal
LIMITS = {"seedling": 47, "meadow": 830, "canopy": 6200}


@server.tool()  # like step 3's @tool: the name, docstring and type hints make the schema
def list_plans() -> str:
    """List the names of the plans."""
    return ", ".join(LIMITS)


@server.tool()
def plan_limit(plan: str) -> str:
    """Look up the rate limit of a plan, by the plan's name."""
    limit = LIMITS.get(plan.lower().removesuffix(" plan"))
    return f"{limit} requests a minute" if limit else "There is no such plan."


if __name__ == "__main__":
    server.run("stdio")
