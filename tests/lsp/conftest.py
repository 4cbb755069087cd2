"""A real server process, driven over standard input and output."""

import asyncio
import os
import time

import psutil
import pytest_asyncio
import pytest_lsp
from lsprotocol import types
from pygls.protocol import default_converter

from tests.support import MODEL, PATIENCE, program

_CAPABILITIES = types.ClientCapabilities(
    workspace=types.WorkspaceClientCapabilities(
        configuration=True, workspace_folders=True, code_lens=types.CodeLensWorkspaceClientCapabilities(True)
    ),
    window=types.WindowClientCapabilities(
        work_done_progress=True, show_document=types.ShowDocumentClientCapabilities(True)
    ),
)


class Editor:
    def __init__(self, root):
        self.root = root
        self.deltas, self.statuses, self.refreshes, self.questions = [], [], [], []
        self.consents = False
        self.client = client = pytest_lsp.make_test_lsp_client()
        client.feature("fgt/answerDelta")(lambda params: self.deltas.append(params))
        client.feature("fgt/status")(lambda params: self.statuses.append(params))
        client.feature(types.WORKSPACE_CODE_LENS_REFRESH)(lambda params: self.refreshes.append(params))
        client.feature(types.WINDOW_SHOW_MESSAGE_REQUEST)(lambda params: self._choose(params))

    def _choose(self, params):
        self.questions.append(params.message)
        return params.actions[0] if self.consents else None

    @property
    def process(self):
        return psutil.Process(self.client._server.pid)

    @property
    def messages(self):
        return [each.message for each in self.client.messages]

    def uri(self, path):
        return (self.root / path).as_uri()

    def document(self, path):
        return types.TextDocumentIdentifier(self.uri(path))

    async def run(self, command, *arguments, **fields):
        params = types.ExecuteCommandParams(command, arguments=[*arguments, fields] if fields else list(arguments))
        return await self.client.workspace_execute_command_async(params)

    async def holding(self, word):
        return [hit["path"] for hit in (await self.run("fgt.search", query=word))["hits"] if word in hit["text"]]

    def open(self, path, text=None):
        text = (self.root / path).read_text() if text is None else text
        item = types.TextDocumentItem(self.uri(path), "python", 1, text)
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))

    def change(self, path, text, at=None):
        whole = types.TextDocumentContentChangeWholeDocument(text)
        change = types.TextDocumentContentChangePartial(span(*at, *at), text) if at else whole
        document = types.VersionedTextDocumentIdentifier(2, self.uri(path))
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    def close(self, path):
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(self.document(path)))

    async def hover(self, path, line, column):
        return await self.client.text_document_hover_async(
            types.HoverParams(self.document(path), types.Position(line, column))
        )

    async def lenses(self, path):
        return await self.client.text_document_code_lens_async(types.CodeLensParams(self.document(path)))

    async def actions(self, path, *ends):
        params = types.CodeActionParams(self.document(path), span(*ends), types.CodeActionContext([]))
        return await self.client.text_document_code_action_async(params)

    def location(self, path, *ends):
        return default_converter().unstructure(types.Location(self.uri(path), span(*ends)))

    def configure(self, **settings):
        self.client.set_configuration(settings, section="fgt")
        self.client.workspace_did_change_configuration(types.DidChangeConfigurationParams({}))

    async def until(self, look, expected=True):
        deadline = time.monotonic() + PATIENCE
        while True:
            seen = await seen if asyncio.iscoroutine(seen := look()) else seen
            if seen == expected or time.monotonic() > deadline:
                break
            await asyncio.sleep(0.02)
        assert seen == expected


def span(line, column, last_line, last_column):
    return types.Range(types.Position(line, column), types.Position(last_line, last_column))


@pytest_asyncio.fixture
async def start(bakery):
    editors = []

    async def start(folders=None, capabilities=_CAPABILITIES, variables=None, process_id=None, **options):
        editor = Editor(bakery)
        config = pytest_lsp.ClientServerConfig(
            [program("fgt-lsp"), "--stdio"], lambda: editor.client, os.environ | (variables or {})
        )
        await config.start()
        editors.append(editor)
        params = types.InitializeParams(
            capabilities,
            process_id=process_id,
            workspace_folders=[types.WorkspaceFolder(each.as_uri(), each.name) for each in folders or [bakery]],
            initialization_options={"embedder": "none", "model": MODEL, "max_new_tokens": 16} | options,
        )
        editor.capabilities = (await editor.client.initialize_session(params)).capabilities
        return editor

    yield start
    for editor in editors:
        if editor.client._server.returncode is None:
            await editor.client.shutdown_session()
        await editor.client.stop()
