"""Parses POSIX shell with bash's common extensions."""

import re
from typing import NamedTuple

from buildlint.model.source import make
from buildlint.readers.shell.lexer import HERE_DOCUMENT, REGULAR_EXPRESSION, WHOLE_TEXT, WORD, Lexer
from buildlint.readers.shell.syntax import (
    Assignment,
    Block,
    Calculation,
    Case,
    Chain,
    Command,
    For,
    Function,
    Group,
    If,
    Literal,
    Pipeline,
    Redirection,
    ShellSyntaxError,
    Simple,
    Test,
    Token,
    While,
)

DECLARATIONS = ("export", "local", "declare", "typeset", "readonly")

_BLANKS = re.compile(r"(?:[^\S\n]+|\\\n)*(?:#[^\n]*)?")
_EMPTY_LINES = re.compile(r"(?:\s+|\\\n|#[^\n]*)*")
_KEYWORD = re.compile(
    r"(?:if|then|elif|else|fi|case|esac|for|select|while|until|do|done|function|in|[{}!]|\[\[|\]\])(?![^\s;&|()<>])"
    r"|;;&?|;&|[()]"
)
_PLAIN_WORD = re.compile(rf"({WORD.pattern})(?![^\s;]){_BLANKS.pattern}")  # as most arguments are
_SEPARATOR = re.compile(r";(?![;&])|&(?![&>])")
_AND_OR = re.compile(r"&&|\|\|")
_PIPE = re.compile(r"\|(?!\|)&?")
_REDIRECTION = re.compile(r"[0-9]{0,3}(?:<<<|<<-?|>>|[<>]&|<>|>\||[<>](?!\())|&>>?")
_ASSIGNMENT = re.compile(r"([A-Za-z_][A-Za-z0-9_]*)(?:\[([^]\n]{0,200})\])?(\+?)=")
_FUNCTION = re.compile(r"([\w:.+-]+)[ \t]*\([ \t]*\)")
_FUNCTION_NAME = re.compile(r"[ \t]*([^\s(){]+)(?:[ \t]*\([ \t]*\))?")
_TEST_OPERATOR = re.compile(r"&&|\|\||[()<>]")


class Parsed(NamedTuple):
    commands: Block  # those before the error, which a shell would run too
    error: ShellSyntaxError | None


def parse(text: str) -> Parsed:
    parser = _Parser(text)
    commands: Block = []
    try:
        while command := parser.statement(()):
            commands.append(command)
    except ShellSyntaxError as error:
        return Parsed(commands, error)
    return Parsed(commands, None)


def parse_text(text: str, keep_quotes: bool = False) -> Token:
    """Text in which variables are expanded and blanks separate nothing. Raises `ShellSyntaxError`."""
    return _Parser(text).token(HERE_DOCUMENT if keep_quotes else WHOLE_TEXT, keep_quotes)


class _Parser(Lexer):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.here_documents: list[Redirection] = []  # whose bodies begin after this line

    def block(self, *closers: str) -> Block:
        self.descend()
        commands = []
        while command := self.statement(closers):
            commands.append(command)
        self.depth -= 1
        return commands

    def statement(self, closers: tuple[str, ...]) -> Command | None:
        self._skip_lines()
        while self.take(_SEPARATOR):  # Make leaves these behind where a variable is empty
            self._skip_lines()
        if self.at >= self.end or (closers and self._keyword() in closers):
            return None
        links = [("", self._pipeline())]
        if self.peek("\n") and not self.here_documents:
            return links[0][1]
        while operator := self.take(_AND_OR):
            self._skip_lines()
            links.append((operator[0], self._pipeline()))
        self.take(_SEPARATOR)
        if self.here_documents and self.peek("\n"):
            self._skip_lines()
        return links[0][1] if len(links) == 1 else Chain(links[0][1].start, links[-1][1].end, links)

    def _keyword(self) -> str:
        match = _KEYWORD.match(self.text, self.at, self.end)
        return match[0] if match else ""

    def _skip_lines(self) -> None:
        self.take(_BLANKS if self.here_documents else _EMPTY_LINES)
        while self.here_documents and self.peek("\n"):
            self.at += 1
            waiting, self.here_documents = self.here_documents, []
            for redirection in waiting:
                self._read_here_document(redirection)
            self.take(_BLANKS if self.here_documents else _EMPTY_LINES)

    def _read_here_document(self, redirection: Redirection) -> None:
        written = self.text[redirection.target.start : redirection.target.end]
        delimiter = re.sub(r"[\\'\"]", "", written)
        indent = r"\t*" if redirection.operator.endswith("-") else ""
        last = re.compile(rf"^{indent}{re.escape(delimiter)}(?:$|(?=\)))", re.MULTILINE)
        found = last.search(self.text, self.at, self.end)
        start, (end, self.at) = self.at, found.span() if found else (self.end, self.end)
        redirection.target = Token(start, end, [Literal(start, end, True)])
        if delimiter == written:
            outer = self.at, self.end, self.depth
            try:
                redirection.target = self.token_between(start, end, HERE_DOCUMENT)
            except ShellSyntaxError:  # it fails only that one command, and only if it runs
                self.at, self.end, self.depth = outer

    def _pipeline(self) -> Command:
        start, negated = self.at, False
        while self.peek("!") and self._keyword() == "!":
            self.at, negated = self.at + 1, not negated
            self.take(_BLANKS)
        commands = [self._command()]
        while self.take(_PIPE):
            self._skip_lines()
            commands.append(self._command())
        return Pipeline(start, commands[-1].end, commands, negated) if negated or len(commands) > 1 else commands[0]

    def _command(self) -> Command:
        start, keyword = self.at, self._keyword()
        if not keyword:
            header = self.take(_FUNCTION)
            return self._function(start, header[1]) if header else self._simple()
        command = (self.peek("((") and self.calculation("((")) or self._compound(keyword)
        redirections: list[Redirection] = []
        self.take(_BLANKS)
        while self._redirection(redirections):
            self.take(_BLANKS)
        return Group(start, command.end, [command], False, redirections) if redirections else command

    def _compound(self, keyword: str) -> Command:
        start = self.at
        self.at += len(keyword)
        match keyword:
            case "{" | "(":
                body = self._closed_by("}" if keyword == "{" else ")", start)
                return Group(start, self.at, body, keyword == "(", [])
            case "if":
                return self._if(start)
            case "case":
                return self._case(start)
            case "for" | "select":
                return self._for(start)
            case "while" | "until":
                test, body = self._closed_by("do", start), self._closed_by("done", start)
                return While(start, self.at, test, body, keyword == "until")
            case "[[":
                return self._test(start)
            case "function" if header := self.take(_FUNCTION_NAME):
                return self._function(start, header[1])
        raise ShellSyntaxError(f"unexpected `{keyword}`", start)

    def _closed_by(self, closer: str, opened_at: int) -> Block:
        body = self.block(closer)
        self.expect(closer, opened_at)
        return body

    def _function(self, start: int, name: str) -> Function:
        self.descend()
        self._skip_lines()
        body = self._command()
        self.depth -= 1
        return Function(start, body.end, name, body)

    def _if(self, start: int) -> If:
        branches = []
        keyword = "if"
        while keyword != "fi":
            test = self._closed_by("then", start) if keyword != "else" else []
            branches.append((test, self.block("elif", "else", "fi")))
            keyword = self._keyword() or "fi"
            self.expect(keyword, start)
        return If(start, self.at, branches)

    def _case(self, start: int) -> Case:
        subject = self._required_token()
        self._skip_lines()
        self.expect("in", start)
        branches = []
        self._skip_lines()
        while self._keyword() != "esac" and self.at < self.end:
            self.at += self.peek("(")
            patterns = [self._required_token()]
            while self.take(_PIPE):
                patterns.append(self._required_token())
            self.expect(")", patterns[0].start)
            branches.append((patterns, self.block(";;", ";&", ";;&", "esac")))
            if self.peek(";"):
                self.take(_KEYWORD)
            self._skip_lines()
        self.expect("esac", start)
        return Case(start, self.at, subject, branches)

    def _for(self, start: int) -> Command:
        self.take(_BLANKS)
        counter = self.calculation("((") if self.peek("((") else None
        name = counter or self._required_token()
        self._skip_lines()
        items = None
        if self._keyword() == "in":
            self.at += 2
            items = self._tokens()
        self.take(_BLANKS)
        self.take(_SEPARATOR)
        self._skip_lines()
        opener, closer = ("{", "}") if self.peek("{") else ("do", "done")
        self.expect(opener, start)
        body = self._closed_by(closer, start)
        if not counter:
            return For(start, self.at, self.text[name.start : name.end], items, body)
        steps, at = [], counter.start + 2
        for text in [*self.text[at : counter.end - 2].split(";"), "", ""][:3]:
            end = min(at + len(text), counter.end)
            steps.append(Calculation(at, end, False, self.token_between(at, end, WHOLE_TEXT)))
            at = min(end + 1, counter.end)
        return Group(start, self.at, [steps[0], While(start, self.at, [steps[1]], [*body, steps[2]], False)], False, [])

    def _test(self, start: int) -> Test:
        tokens: list[Token] = []
        self._skip_lines()
        while self._keyword() != "]]" and self.at < self.end:
            if tokens and self.text[tokens[-1].start : tokens[-1].end] == "=~":
                tokens.append(self.token(REGULAR_EXPRESSION))
            elif operator := self.take(_TEST_OPERATOR):
                tokens.append(Token(*operator.span(), [Literal(*operator.span(), False)]))
            else:
                tokens.append(self._required_token())
            self._skip_lines()
        self.expect("]]", start)
        return Test(start, self.at, tokens)

    def _required_token(self) -> Token:
        self.take(_BLANKS)
        token = self.token()
        if not token.parts:
            raise self._unexpected()
        self.take(_BLANKS)
        return token

    def _unexpected(self) -> ShellSyntaxError:
        found = self.text[self.at : min(self.at + 1, self.end)].strip()
        return ShellSyntaxError(f"unexpected `{found}`" if found else "the command ends too early", self.at)

    def _tokens(self) -> list[Token]:
        tokens = []
        while self.take(_BLANKS) and (token := self.token()).parts:
            tokens.append(token)
        return tokens

    def _simple(self) -> Simple:
        start = end = self.at
        assignments: list[Assignment] = []
        tokens: list[Token] = []
        redirections: list[Redirection] = []
        takes_assignments = True
        while True:
            if takes_assignments and (match := self.take(_ASSIGNMENT)):
                assignments.append(self._assignment(match))
            elif word := _PLAIN_WORD.match(self.text, self.at, self.end):
                if not tokens:
                    takes_assignments = word[1] in DECLARATIONS
                (at, end), self.at = word.span(1), word.end()
                tokens.append(make(Token, (at, end, [make(Literal, (at, end, False))])))
                continue
            elif self.peek(("\n", ";")):
                break
            elif not self._redirection(redirections):
                token = self.token()
                if not token.parts:
                    break
                if not tokens:
                    takes_assignments = self.text[token.start : token.end] in DECLARATIONS
                tokens.append(token)
            end = self.at
            self.take(_BLANKS)
        if end == start:
            raise self._unexpected()
        return make(Simple, (start, end, assignments, tokens, redirections))

    def _assignment(self, match: re.Match[str]) -> Assignment:
        value: Token | list[Token]
        if self.peek("("):
            self.at += 1
            value = self._tokens()
            while self.peek("\n"):
                self._skip_lines()
                value += self._tokens()
            self.expect(")", match.start())
        else:
            value = self.token()
        return Assignment(match[1], match.start(), self.at, bool(match[3]), value, match[2])

    def _redirection(self, redirections: list[Redirection]) -> bool:
        if not (operator := self.take(_REDIRECTION)):
            return False
        self.take(_BLANKS)
        redirections.append(Redirection(operator[0], self.token()))  # empty after a placeholder, as in DATA=<path>
        if operator[0].lstrip("0123456789") in ("<<", "<<-"):
            self.here_documents.append(redirections[-1])
        return True
