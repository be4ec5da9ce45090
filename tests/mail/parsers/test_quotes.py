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
    "outlook-polish": "Od: Ann\nWysłano: 1. 3. 2024 09:00\nDo: Bo\nTemat: Q\n\nOLD",
    "outlook-turkish": "Kimden: Ann\nGönderildi: 1 Mart 2024 09:00\nKime: Bo\nKonu: Q\n\nOLD",
    "outlook-portuguese": "De: Ann\nEnviada em: 1 de março de 2024\nPara: Bo\nAssunto: Q\n\nOLD",
    "gmail-broken-address": "On Fri, Mar 1, 2024 at 9:00 AM Ann Lee <ann@example.com\n> wrote:\n\n> OLD",
    "gmail-swedish": "fre 1 mars 2024 kl. 09:00 skrev Ann Lee <ann@example.com\n>:\n\n> OLD",
    "gmail-finnish": "pe 1.3.2024 klo 9.00 Ann Lee (ann@example.com) kirjoitti:\n\n> OLD",
    "groupwise": '>>> "Lee, Ann" <ann@example.com> 03/01/24 09:00AM >>>\nOLD',
    "notes": "Ann Lee@MILL\n03/01/2024 09:00 AM\nTo: Bo/HQ@Acme, Cy\nWu/HQ@Acme\ncc:\nSubject: Q\nOLD",
    "notes-on": '"Ann Lee" <ann@example.com> on 03/01/2024 \n09:00:12 AM\nPlease respond to ann@example.com\n'
    "To: Bo\ncc:\n\nSubject: Q\n\nOLD",
    "notes-indented": "\tAnn Lee\n\tSent by: Di Wu\n\t03/01/2024 09:00 AM\n\t\t\n\t\t To: Bo\n\t\t cc:\n"
    "\t\t Subject: Q\n\nOLD",
    "notes-columns": " Ann\n Lee         To:  Bo\n             cc:\n 03/01/2024  Subject:  Q\n\nOLD",
    "notes-without-colons": "Ann Lee/Mill\n01.03.2024 09:00\n\nTo\nBo\ncc\n\nSubject\nQ\n\nOLD",
    "notes-forward": "---------- Forwarded by Bo Wang/HQ/Acme on 03/01/2024 \n09:00 AM ----------\n\nOLD",
    "disclaimer-wrapped": "*****\nThis email and the files that come with it from OLD Trading\n"
    "Company are confidential and intended only for the addressee.\n\n"
    "If it reached you in error, please notify the sender and delete all copies.\n*****",
    "disclaimer-that-asks": "This email is confidential. Please do not copy or disclose OLD.",
    "environment": "Please consider the environment before printing OLD mail.",
    "list": "_______________________________________________\nUsers mailing list\nOLD",
}
HTML = {
    "gmail": '<div class="gmail_quote">On 1 Mar 2024 Ann wrote:<br><blockquote>OLD</blockquote></div>',
    "gmail-signature": '<div class="gmail_signature">OLD</div>',
    "outlook": "<hr><div><b>From:</b> Ann<br><b>Sent:</b> Friday<br><b>Subject:</b> Q</div><p>OLD</p>",
    "foxmail": "<hr><div><b>发件人：</b>&nbsp;李安</div><div>发送时间：今天</div><div>主题：报价</div>OLD",
    "qq": "<div>------------------&nbsp;原始邮件&nbsp;------------------</div><div>OLD</div>",
    "bare-blockquote": "<div>Ann wrote:</div><blockquote>OLD</blockquote><blockquote>OLD</blockquote>",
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
        "Purity:\n>99.9% copper\n>= 2 mm thick\n\nAnn",
        "We take\n> 500 pcs a month.",
        "Please send these:\n> the drawing\n> the price",
        "It ships in May.\n>From then on we order monthly.",
        "To: All staff\ncc: Security\nSubject: Badges\n\nPlease return your badge.",
        "Please address it so:\nTo: Ann\ncc: Bo\nSubject: RE: Bars\nand send it today.",
        "Hi Bo,\nThis message is confidential, as the tender is open.\nWe lost the first round.",
        "Hi Bo,\nThanks,\nDrawing B\nPart List",
        "On 3 March 2024 our customer wrote:\nwe take 500.\n\nPlease quote.",
        "Please book:\nFrom: Shanghai\nTo: Hamburg\nSent: by sea\nand confirm.",
        "Sent with the courier this morning.",
        "Prices\n-----\n| A | 20 |\n| B | 30 |\n| C | 40 |",
    ],
)
def test_ordinary_text_is_not_mistaken_for_history(text):
    assert split_quotes(text) == (text, "")


@pytest.mark.parametrize(
    "above",
    [
        "Hi Bo,\n\nThanks,",
        "The bars came.\n\nBest regards,\nAnn\nTel: 555 0100",
        "The bars came.\n\nAnn Lee\nTel: 555 0100\nFax: 555 0101",
        "The bars came.\n-- \nAnn\nTel: 555 0100\n",
        "The bars came.\n--",
        "--",
        "The bars came.\n--------",
        "The bars came.\nSent from my iPhone",
        "The bars came.\nThis email is confidential and intended only for the addressee.",
        "The bars came.\n\n________\nUsers mailing list\nusers@lists.example\n",
        "CAUTION: This email originated from outside of the organization.",
        "保密声明：本邮件含有保密信息。",
    ],
)
@pytest.mark.parametrize(
    "request_",
    [
        "Please confirm that no prohibited substances are used.",
        "Please delete the old drawing and use this one",
        "P.S. Two More Boxes",
        "Send samples",
        "Price?",
        "200 pcs CU-40",
        "Delivery 9 April",
        "周五前发样品",
        "请报价",
        "Awaiting your quote",
    ],
)
def test_no_signature_or_footer_takes_a_request_with_it(above, request_):
    assert request_ in split_quotes(f"{above}\n{request_}")[0]


@pytest.mark.parametrize(
    "banner",
    [
        "CAUTION: This email originated from outside of the organization. Do not click links or open\n"
        "attachments unless you know the sender.",
        "[EXTERNAL EMAIL]",
        "You don't often get email from ann@example.com. Learn why this is important",
        "CONFIDENTIALITY NOTICE: not to be passed on.",
        "【外部邮件】请勿点击不明链接或附件。",
    ],
)
def test_a_banner_goes_and_the_message_below_it_stays(banner):
    message = "The legal team turned the contract down.\n\nAnn"
    assert split_quotes(f"{banner}\n\n{message}") == (message, banner)


def test_a_postscript_stays_and_the_signature_above_it_goes():
    text = "The bars came.\n-- \nAnn\nTel: 555 0100\n\nPS: the invoice is missing"
    assert split_quotes(text)[0] == "The bars came.\n\nPS: the invoice is missing"


def test_a_request_is_no_part_of_the_attribution_below_it():
    request = "On 9 April we need the samples."
    assert split_quotes(f"{request}\nAnn wrote:\n> OLD")[0] == request


def test_a_message_typed_into_the_signature_is_new():
    html = '<div class="gmail_signature">Hi Bo,<br>Our line has stopped.<br>Regards,<br>Ann</div>'
    assert split_quotes(convert_html(html))[0] == "Hi Bo,\nOur line has stopped."


@pytest.mark.parametrize("style", ["", "margin:0 0 0 40px;border:medium", "margin-top:0;border:none"])
def test_indented_html_is_new(style):
    html = f'<div>Our order:</div><blockquote style="{style}">Copper bars</blockquote>'
    assert split_quotes(convert_html(html)) == ("Our order:\nCopper bars", "")


def test_a_quoted_number_is_still_a_quotation():
    assert split_quotes("Ann wrote:\n>500 pcs\nAgreed.\n>98% copper\nNo.")[0] == "Agreed.\nNo."


@given(
    st.lists(st.sampled_from("\n".join([NEW, "", *PLAIN.values()]).split("\n")) | st.text()).map("\n".join)
)
def test_no_word_is_lost(text):
    assert sorted(" ".join(split_quotes(text)).split()) == sorted(text.split())
