"""Invented tracker exports, and a model's answer about any thread, for runs of the real discourse stage."""

import json


def write_export(path, issues, edited=None):
    """Writes issues 1 to `issues`, each with one comment, spread over two months."""

    def write_post(number, offset, body):
        moment = f"2026-0{1 + number % 2}-10T0{offset}:00:00Z"
        user = {"login": f"user{offset}", "type": "User"}
        return {
            "id": 10 * number + offset,
            "user": user,
            "body": body,
            "created_at": moment,
            "updated_at": moment,
        }

    export = [
        {
            **write_post(number, 0, f"Which port should service {number} of {path.stem} listen on?"),
            "number": number,
            "title": f"Port of service {number}",
            "state": "open",
            "comment_data": [write_post(number, 1, f"Let's go with {9 if number == edited else 8}080.")],
        }
        for number in range(1, issues + 1)
    ]
    path.write_text(json.dumps(export), encoding="utf-8")
    return path


def answer_thread(_):
    return {
        "analysis_type": "decision",
        "confidence": 0.9,
        "summary": "It was settled.",
        "evidence_note_indices": [0],
    }
