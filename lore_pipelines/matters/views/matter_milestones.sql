-- One row per Milestone of a Matter.
SELECT * FROM ledger.matter_milestones
