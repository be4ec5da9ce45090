import pytest


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"mail": {"addresses": ["a@b.example"],}}', "line 1, column 40"),
        ('{"enrichment": {"provder": "local"}}', "enrichment.provder is not a setting"),
        ('{"enrichment": {"concurrency": 0}}', "enrichment.concurrency"),
        ('{"mail": {"addresses": ["Ann"]}}', '"Ann" is not a mail address'),
        ('{"enrichment": {"apiKey": "sk-secret"}}', "apiKey is not a setting"),
        ('{"mail": {"activeSince": "01/02/2026"}}', '"01/02/2026" is ambiguous'),
        ('{"automation": {"historyRuns": 0}}', "automation.historyRuns"),
        ('{"automation": {"webhookUrl": "hooks.example/sk-secret"}}', "starts with http"),
        ('{"automation": {"webhookUrl": "https://me:sk-secret@hooks.example"}}', "LORE_WEBHOOK_URL"),
        ('{"automation": {"webhookUrlEnv": "https://hooks.example/sk-secret"}}', "automation.webhookUrlEnv"),
        ("", "is empty"),
        ("[]", "not a JSON object"),
    ],
)
def test_a_mistake_in_the_configuration_is_named(home, lore, content, cause):
    home.config_path.write_text(content)
    outcome = lore.call("-J", "sync")
    assert outcome.status == 3
    assert cause in outcome.error["message"]
    assert "sk-secret" not in outcome.err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_configuration_is_read_as_notepad_saves_it(home, encoding):
    home.config_path.write_text('{\r\n"mail": {"addresses": ["Me@Maker.example"]}}', encoding=encoding)
    assert home.config.mail.addresses == ("me@maker.example",)


def test_a_configuration_in_a_legacy_charset_is_refused_with_its_line(home, lore):
    home.config_path.write_text('{\n"mail": {"addresses": ["王@maker.example"]}}', encoding="gbk")
    outcome = lore.call("-J", "sync")
    assert outcome.status == 3
    assert outcome.error["message"].endswith("config.json line 2 is not in UTF-8")
