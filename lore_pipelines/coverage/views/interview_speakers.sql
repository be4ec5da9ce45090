-- One row per speaker of an interview that is a meeting's transcript.
SELECT interview, name, interviewer_basis, answers
FROM lake.interview_speakers
