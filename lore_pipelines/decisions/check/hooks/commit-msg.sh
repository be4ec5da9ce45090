#!/bin/sh
# Written by `lore decisions hook git`. It stops a commit that alters the lines of a decision,
# unless the message has a line "Supersedes: ID" or "Keeps: ID" with the decision's whole ID.

# A merge brings commits that were checked when they were made.
git rev-parse -q --verify MERGE_HEAD > /dev/null && exit 0

report=$(lore check --tree "$(git write-tree)" --message "$1" 2>&1)
case $? in
    0) ;;
    19) printf '%s\n' "$report" >&2; exit 1 ;;
    *) printf 'Decisions were not checked: %s\n' "$report" >&2 ;;
esac
