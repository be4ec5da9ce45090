-- One row per Matter Type, enabled or not.
-- key: The type's identifier, such as `rfq`, which never changes.
-- label: Its name in English.
-- label_zh: Its name in Chinese.
-- description: What business it is for.
-- enabled: Whether a Matter can be given this type.
-- sort_order: Its place in lists, lowest first.
SELECT * FROM ledger.matter_types
