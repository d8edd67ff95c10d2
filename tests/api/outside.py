"""Stands in for the model, the gateway and GitHub."""

import json
from http.server import BaseHTTPRequestHandler

SKILL = "tidy"


class Outside(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunk = {"choices": [{"index": 0, "delta": {"content": "ok"}, "finish_reason": "stop"}]}
        self.answer(200, "text/event-stream", f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n")

    def do_GET(self) -> None:
        if self.path == "/v1/skills/marketplace":
            skill = {"id": SKILL, "description": "Tidies up.", "content": "Tidy up."}
            self.answer(200, "application/json", json.dumps({"skills": [skill]}))
        else:
            self.answer(404, "application/json", "{}")

    def answer(self, status: int, media_type: str, body: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", media_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, format: str, *args: object) -> None:
        pass
