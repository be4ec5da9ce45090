-- One row per thing that a person corrected about a Communication.
-- id: The correction's ID.
-- communication_id: The mail that was corrected.
-- decision_id: The Classification Decision that was current then.
-- sender: The address of the mail's sender.
-- field: `project`, `matter`, `not_matter`, `relevant`, `matter_type`, `deadline` or `summary`.
-- value: What the person said it is; null for none.
-- note: The reason that the person gave, if any.
-- given_at: When the person corrected it.
SELECT * FROM ledger.classification_feedback
