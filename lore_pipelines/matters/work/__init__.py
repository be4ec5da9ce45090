"""The writes to Matters, Tasks, Documents, Companies and Contacts. Each write logs an event."""
