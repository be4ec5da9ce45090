-- One row per rule that feedback suggested, with whether a person confirmed it.
-- id: The rule's number.
-- sender: The address that it applies to.
-- action: Always `ignore`, which means that the sender's mail makes no work.
-- reason: Why Lore suggested it.
-- status: `suggested`, `confirmed` or `dismissed`. Only a confirmed rule applies.
-- suggested_at: When Lore suggested it.
SELECT * FROM ledger.rule_suggestions
