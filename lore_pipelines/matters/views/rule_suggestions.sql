-- One row per rule that feedback suggested, with whether a person confirmed it.
SELECT * FROM ledger.rule_suggestions
