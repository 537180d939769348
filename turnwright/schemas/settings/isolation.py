"""Where a domain's code runs, and its limits."""

from typing import Annotated, Literal

from pydantic import Field

from turnwright.schemas.base import Record


class Limits(Record):
    seconds: float = Field(default=30, gt=0, le=3600, description="For one call of a tool or rule.")
    memory_mb: int = Field(default=1024, ge=64, description="For each container.")
    processes: int = Field(default=128, ge=8, description="For each container, threads included.")


class McpServer(Record):
    """An MCP server's state, and what it is started or called with."""

    folder: str | None = Field(default=None, description="Each conversation's server works in a copy of this.")
    stateless: bool = Field(default=False, description="It keeps nothing between calls except in its folder.")
    env: dict[str, str] = Field(default={}, description="For a command. ${NAME} is read from the environment.")
    headers: dict[str, str] = Field(default={}, description="For a URL. ${NAME} is read from the environment.")
    writes: bool = Field(default=False, description="For a URL: also call the tools that aren't marked read-only.")
    reset: str | None = Field(default=None, description="A tool that puts the server back in its starting state.")


class Effects(Record):
    """What calls to Python tools and local MCP servers may really do. By default, nothing."""

    network: bool = Field(default=False, description="They may reach any host, and local services.")
    files: tuple[Annotated[str, Field(min_length=1)], ...] = Field(
        default=(), description="Files and folders that they may change."
    )
    trusted: bool = Field(default=False, description="Run them even where the system can't confine them.")

    @property
    def allows_anything(self) -> bool:
        return self.network and "/" in self.files


class IsolationSettings(Record):
    effects: Effects = Effects()
    mcp: McpServer = McpServer()
    sandbox: Literal["none", "docker"] = Field(default="none", description="Where the domain's code runs.")
    image: str = Field(default="turnwright-sandbox", min_length=1, description="The sandbox's local Docker image.")
    limits: Limits = Limits()
