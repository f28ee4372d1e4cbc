"""The workspace as seen from one file, whose subclasses, calls and writes count everywhere."""

from copy import copy
from enum import IntEnum, auto

from reef_lsp.anchors.flow.program.aliases import Aliases
from reef_lsp.anchors.flow.program.callers import Callers
from reef_lsp.anchors.flow.program.classes import Classes
from reef_lsp.anchors.flow.program.guards import Guards
from reef_lsp.anchors.flow.program.meanings import Meanings
from reef_lsp.anchors.flow.program.modules import Modules
from reef_lsp.anchors.flow.program.mutations import Mutations
from reef_lsp.anchors.flow.program.other_files import OtherFiles
from reef_lsp.anchors.flow.program.subjects import Subjects
from reef_lsp.anchors.flow.program.variables import Variables


class Effort(IntEnum):
    """How much is sought. What a flow will not follow need not be found, which takes the time."""

    NEAR = auto()  # what feeds a step in its own function, and constants
    SURE = auto()  # also other functions
    ALL = auto()  # also what Reef only cannot rule out there


class Program:
    effort = Effort.ALL

    def __init__(self, modules: Modules, home: Variables) -> None:
        self.modules = modules
        self.home = home
        self.classes = Classes(modules, home)
        self.callers = Callers(modules, self.classes)
        self.meanings = Meanings(modules, self.classes, self.callers)
        self.aliases = Aliases(modules, self.classes, self.meanings)
        self.mutations = Mutations(modules, self.meanings, self.aliases)
        self.other_files = OtherFiles(modules, self.meanings)
        self.guards = Guards(modules, self.meanings)
        self.subjects = Subjects(modules)

    def with_effort(self, effort: Effort) -> "Program":
        """It shares all that has been worked out."""
        other = copy(self)
        other.effort = effort
        return other

    def __del__(self) -> None:
        vars(self.meanings).clear()  # what it keeps refers back to it
