-- One row per confirmed link from a Communication to a Matter.
-- communication_id: The mail.
-- matter_code: The Matter that it belongs to.
-- rationale: The Link Rationale, which says why it belongs there.
-- linked_at: When a person approved or made the link.
-- coded_rationale: The rationale's code and parameters as JSON; null if a person or an agent wrote it.
SELECT * FROM ledger.matter_links
