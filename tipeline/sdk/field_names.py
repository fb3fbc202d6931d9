"""What a selector says about its field on a web page. Not part of the public API."""

import re

_PASSWORD = re.compile(
    r"pass ?(word|wort|code|phrase)|\b(pass|passwd|pwd?|pin|secret)\b|kennwort|mot de passe|\bmdp\b|contrase[ñn]a"
    r"|\bsenha\b|palavra passe|wachtwoord|l[öo]senord|passord|adgangskode|salasana|has[łl]o\b|\bheslo\b|jelsz[óo]"
    r"|\bparol[aă]\b|şifre|пароль|密码|密碼|パスワード|비밀번호"
)
_OTHER_FIELD = re.compile(r"^label |user|mail|name|account|company|tenant|client|login (id|name)|benutzer|mandant")


def names_password(text: str) -> bool:
    """Whether a selector or a label speaks of one: label=Kennwort, #txtPwd, input[type=password]."""
    return bool(_PASSWORD.search(_words(text)))


def names_other_field(selector: str) -> bool:
    """Whether it says what else the field is for: by any label, or as #userName does."""
    return bool(_OTHER_FIELD.search(_words(selector)))


def _words(text: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W\d_]+", " ", text).lower()
