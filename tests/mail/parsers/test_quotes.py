import pytest
from hypothesis import given
from hypothesis import strategies as st

from lore_pipelines.mail.parsers.html import convert_html
from lore_pipelines.mail.parsers.quotes import split_quotes

NEW = "请周五前确认。\nPlease confirm by Friday."
PLAIN = {
    "gmail": "On Fri, Mar 1, 2024 at 9:00 AM Ann Lee <\nann@example.com> wrote:\n\n> OLD",
    "gmail-chinese": "李安 <ann@example.com> 于2024年3月1日周五 09:00写道：\n\n> OLD",
    "gmail-forward": "---------- Forwarded message ---------\nFrom: Ann <ann@example.com>\n\nOLD",
    "outlook": "________________________________\nFrom: Ann Lee\nSent: Friday\nTo: Bo\nSubject: Q\n\nOLD",
    "outlook-chinese": "发件人: 李安\n发送时间: 2024年3月1日 9:00\n收件人: 王波\n主题: 报价\n\nOLD",
    "hotmail": "Date: Fri, 1 Mar 2024\nSubject: Q\nFrom: ann@example.com\nTo: bo@example.com\n\nOLD",
    "foxmail": "bo@example.com\n \n发件人： 李安\n发送时间： 09:00\n收件人： 王波\n主题： 报价\nOLD",
    "foxmail-card": "王波\nOLD 销售部\nbo@example.com",
    "qq": "------------------&nbsp;原始邮件&nbsp;------------------\n发件人:&nbsp;李安;\n\nOLD",
    "qq-english": "------------------ Original ------------------\nOLD",
    "163": '在 2024-03-01 09:00:00，"李安" <ann@example.com> 写道：\nOLD',
    "163-english": 'At 2024-03-01 09:00:00, "Ann" <ann@example.com> wrote:\n>OLD',
    "163-master": "| |\n王波\n|\n|\nbo@example.com\n|\n---- 回复的原邮件 ----\n| 发件人 | 李安 |\nOLD",
    "dashes": "-- \nOLD",
    "phone": "发自我的iPhone\n\n> OLD",
    "sign-off": "Best regards,\nBo Wang\nOLD Ltd.\nTel: +86 21 5555 0100",
    "sign-off-chinese": "祝好！\n\n王波\nOLD 有限公司\n电话：021-5555 0100",
    "contact-card": "王波 | 销售工程师\nOLD 有限公司\n手机：139 0000 0000\n邮箱：bo@example.com",
    "disclaimer": "本邮件及其附件含有保密信息 OLD",
    "disclaimer-english": "Disclaimer: This e-mail is for OLD only.",
    "disclaimer-capitals": "DISCLAIMER: OLD comes without warranty.",
    "list": "_______________________________________________\nUsers mailing list\nOLD",
}
HTML = {
    "gmail": '<div class="gmail_quote">On 1 Mar 2024 Ann wrote:<br><blockquote>OLD</blockquote></div>',
    "gmail-signature": '<div class="gmail_signature">OLD</div>',
    "outlook": "<hr><div><b>From:</b> Ann<br><b>Sent:</b> Friday<br><b>Subject:</b> Q</div><p>OLD</p>",
    "foxmail": "<hr><div><b>发件人：</b>&nbsp;李安</div><div>发送时间：今天</div><div>主题：报价</div>OLD",
    "qq": "<div>------------------&nbsp;原始邮件&nbsp;------------------</div><div>OLD</div>",
    "163": '<p>在 2024-03-01 09:00:00，"李安" 写道：</p><blockquote id="isReplyContent">OLD</blockquote>',
}


@pytest.mark.parametrize("style", PLAIN)
def test_history_and_signatures_are_told_from_new_text(style):
    new, rest = split_quotes(f"{NEW}\n\n{PLAIN[style]}")
    assert (new, "OLD" in rest) == (NEW, True)


@pytest.mark.parametrize("style", HTML)
def test_the_same_holds_in_html(style):
    new, rest = split_quotes(convert_html("<div>" + NEW.replace("\n", "<br>") + "</div>" + HTML[style]))
    assert (new, "OLD" in rest) == (NEW, True)


@pytest.mark.parametrize("mark", [">", "|"])
def test_answers_between_quotations_are_new(mark):
    text = f"On 1 March 2024, Ann wrote:\n{mark} Price?\n\n20 each.\n\n{mark} When?\n\nIn May."
    assert split_quotes(text)[0] == "20 each.\n\nIn May."


@pytest.mark.parametrize(
    "text",
    [
        "Shipment:\nFrom: Shanghai\nTo: Hamburg\nDate: 3 May\nPlease book it.",
        "The customer wrote:\nwe need it by May.",
        "Thanks,\nthat works for us, and we will order on Monday.",
        "Done.\n\nRegards,\nBo\n\nPS: send the invoice",
        "从下周开始发送样品\n请查收",
        "Hi Bo,\n\nSend it to\nann@example.com",
        "Disclaimer: I have not measured it.\nThe bar should hold 400 A.",
        "请联系供应商：\n电话：021-5555 0100",
        "Prices\n-----\n| A | 20 |\n| B | 30 |\n| C | 40 |",
    ],
)
def test_ordinary_text_is_not_mistaken_for_history(text):
    assert split_quotes(text) == (text, "")


@given(
    st.lists(st.sampled_from("\n".join([NEW, "", *PLAIN.values()]).split("\n")) | st.text()).map("\n".join)
)
def test_no_word_is_lost(text):
    assert sorted(" ".join(split_quotes(text)).split()) == sorted(text.split())
