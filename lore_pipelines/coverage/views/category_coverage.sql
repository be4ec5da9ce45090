-- One row per interview and category: the answers that inform it, and the quote with the highest confidence.
SELECT interview, category, covered, required, answers, quote, confidence, degraded FROM lake.category_coverage
