"""Detecting files that hold a key or a password, so that they never reach a model."""

import re

from agentsteps.documents.blocks import Block, as_line, normalize_text

SECRET_NAME = re.compile(  # "client_secret_12.json" or "My passwords", not "password-policy.md"
    r"""(?ix) ([^\W_]+[-_. ])? (?<!trade.)
      ( secrets? | credentials? | password(s|.list) | api.?keys? | (recovery|backup).?codes
      | 비밀번호(.?목록)? ) (\..*|[-_ (]*\d.*)?
    | (password|token|kaggle|service.?account.*)\.(txt|json|csv|xlsx|docx)
    | (local_settings|wp-config)\..*"""
)
_SECRETS = [  # in lower case
    r"private key( block)?-----\s*[\w\\]",
    r"\b(sk-|[sr]k_live_|gsk_|hf_|gh[pos]_|github_pat_|xox[bp]-|akia|aiza)"
    r"(?=[\w-]{,60}\d)[\w-]{16}",
    r"://[^\s:/@]{,60}:(?=[^\s@]{,60}\d)[^\s/@<{$]{6,60}@",  # a password in a URL
    # A named value with a letter and a digit: in quotes, or bare and not part of an expression.
    r"""(passw(or)?d|pwd|secret([_ ]?key)?|api[_ ]?key|access_key|token|비밀번호)["']? ?[:=|] ?"""
    r"""(?=["']?[^\s"';]{,60}\d)(?=["']?[^\s"';]{,60}[a-z])"""
    r"""(["'][^\s"'<\[{$][^\s"']{7}|[\w!@#%^&*+/=-]{8,200}(?=[\n;"'\\]| [|#]))""",
    # A table's header, with a column of passwords and one of accounts.
    r"\n(?=\|)(?=.*\| (login_)?(password|pwd?|secret access key|비밀번호|비번) \|).*\| (\w+[ _])?"
    r"(user|login|account|e-?mail|(web)?site|url|service|name|id|key|아이디|계정|사이트|이름)"
    r"( ?name| ?id)? \|",
]


def holds_secret(blocks: list[Block]) -> bool:
    lines = ("\n".join(map(as_line, b)) if isinstance(b, list) else str(b) for b in blocks)
    text = normalize_text("\n".join(lines)).lower()
    return any(re.search(pattern, f"\n{text}\n") for pattern in _SECRETS)
