"""The factors of a decision's confidence, and the reasons for gaps, drift and conflicts."""

from lore_pipelines.text.reasons import define, define_plural

# Confidence factors
WEIGHTED = define("decisions.weighted", "{factor} ({points:+})")
RECORD = define("decisions.record", "A decision record")
LOG_ENTRY = define("decisions.log_entry", "An entry of a decision log")
STATES_CONTEXT = define("decisions.states_context", "States its context")
NAMES_ALTERNATIVES = define("decisions.names_alternatives", "Names the alternatives")
STATES_CONSEQUENCES = define("decisions.states_consequences", "States the consequences")
MARKED_COMMENT = define("decisions.marked_comment", "A comment that is marked as a decision or a reason")
STATES_BOTH = define("decisions.states_both", "States both")
CONFIGURED = define("decisions.configured", "Set in a configuration file")
PATTERN = define("decisions.pattern", "A pattern in the code")
FOLLOWED = define("decisions.followed", "{count} of {total} follow it")
FOLLOWED_WIDELY = define("decisions.followed_widely", "Followed widely")
DECLARED_IN_PULL = define("decisions.declared_in_pull", "Declared in a pull request")
DECLARED_IN_COMMIT = define("decisions.declared_in_commit", "Declared in a commit message")
BREAKING = define("decisions.breaking", "Marked as a breaking change")
MARKED = define("decisions.marked", "Marked as {kind}")
REFERS = define("decisions.refers", "Refers to an issue or a discussion")
REVERTS = define("decisions.reverts", "Reverts an earlier change")
REVERTED = define("decisions.reverted", "Was tried and reverted")
REPLACEMENT = define("decisions.replacement", "A step in a chain of replacements")
INFERRED = define("decisions.inferred", "Inferred from history")
CHANGED_TOGETHER = define("decisions.changed_together", "{count} of {total} commits to either changed both")
SETTLED = define("decisions.settled", "Settled in a discussion")
EXPLAINED_PULL = define("decisions.explained_pull", "A pull request that gives its reasons")
EXPLAINED_COMMIT = define("decisions.explained_commit", "A commit that gives its reasons")
CHOICE_IN_PULL = define("decisions.choice_in_pull", "A pull request that states a choice")
CHOICE_IN_COMMIT = define("decisions.choice_in_commit", "A commit that states a choice")
PROBABILITY = define("decisions.probability", "Read as a decision with probability {probability:.2f}")
NAMES_COST = define("decisions.names_cost", "Names an alternative or a cost")
ALSO_IN_PULL = define("decisions.also_in_pull", "Also in a pull request")
ALSO_SETTLED = define("decisions.also_settled", "Also settled in a discussion")
ALSO_IN_COMMIT = define("decisions.also_in_commit", "Also in a commit")
ALSO_IN_COMMENT = define("decisions.also_in_comment", "Also in a comment")
CEILING = define("decisions.ceiling", "The most that such a source can give")
REVIEWED = define("decisions.reviewed", "{review} by a person")

# Why a gap has its risk
TESTS = define("decisions.tests", "tests or examples")
SENSITIVE = define("decisions.sensitive", "security-sensitive")
LARGE = define("decisions.large", "large")
OFTEN_CHANGED = define("decisions.often_changed", "often changed")
NO_HISTORY = define("decisions.no_history", "no history")
SMALL = define("decisions.small", "small")
SELDOM_CHANGED = define("decisions.seldom_changed", "seldom changed")

# How the code has drifted from a decision
CODE_GONE = define("decisions.code_gone", "its code is gone")
ALL_CODE_GONE = define("decisions.all_code_gone", "all of its code is gone")
LINES_GONE = define("decisions.lines_gone", "the lines that it wrote are gone")
NO_CODE = define("decisions.no_code", "no code is linked to it")
PATHS_GONE = define_plural(
    "decisions.paths_gone", "{count} of its {total} paths is gone", "{count} of its {total} paths are gone"
)
ERODING = define(
    "decisions.eroding",
    "{count} of the {total} newest {noun} follow it, against {older_count} of the {older_total} before",
)

# Why decisions conflict
RULED_OUT = define(
    "decisions.ruled_out", "the first chooses what the second rules out, and both are in force"
)
RIVALS = define("decisions.rivals", "they choose different things for one purpose, and both are in force")
CIRCULAR = define("decisions.circular", "each is said to supersede the other")
STATED_CONFLICT = define("decisions.stated_conflict", "the first says that it conflicts with the second")
BROKEN_DEPENDENCY = define(
    "decisions.broken_dependency", "the first depends on the second, which is {status}"
)
NOT_FOLLOWED = define("decisions.not_followed", "it is configured, but {count} of {total} files do otherwise")
