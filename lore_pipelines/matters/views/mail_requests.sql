-- One row per request, promise or meeting in a mail, with or without a Project.
SELECT * FROM lake.mail_requests
