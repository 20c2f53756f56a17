"""An ELN Consortium archive: a zipped RO-Crate that lab notebooks import as one entry."""

import hashlib
import json
import mimetypes
import re
import shutil
from pathlib import Path
from typing import Any
from zipfile import ZIP64_LIMIT, ZIP_DEFLATED, ZipFile

from reportgen import words
from reportgen.digests import sha256_of
from reportgen.results.run import Results

Node = dict[str, Any]

RO_CRATE = "https://w3id.org/ro/crate/1.2"
ELN_VERSION = "1.2+20260923"
PROFILES = {
    RO_CRATE: "RO-Crate 1.2",
    # Notebooks name the format by the first address, and the consortium's checker by the second.
    f"https://purl.org/elnconsortium/eln-spec/{ELN_VERSION}": f"ELN file format {ELN_VERSION}",
    f"https://purl.archive.org/purl/elnconsortium/eln-spec/{ELN_VERSION}": (
        f"ELN file format {ELN_VERSION}"
    ),
}
METADATA = "ro-crate-metadata.json"
ENTRY = "report/"
# Kadi4Mat refuses an entry with a longer title or description.
LONGEST_NAME = 150
LONGEST_DESCRIPTION = 50_000
# An underscore inside a word, as in y_pred, is no markup.
MARKUP = re.compile(r"[\\*\[\]<$~&`]|(?<![^\W_])_|_(?![^\W_])")


def write_eln(
    path: Path, files: dict[str, Path | bytes], results: Results, summary_html: str
) -> None:
    """Archive `files`, given by relative name, as an entry whose text is `summary_html`."""
    # The lowest level is several times faster on large predictions, and little larger.
    with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        parts = [_add_file(archive, path.stem, name, files[name]) for name in sorted(files)]
        crate = {"@context": f"{RO_CRATE}/context", "@graph": _graph(results, summary_html, parts)}
        metadata = json.dumps(crate, indent=2, ensure_ascii=False).encode()
        _store(archive, f"{path.stem}/{METADATA}", metadata)


def _add_file(archive: ZipFile, root: str, name: str, content: Path | bytes) -> Node:
    # eLabFTW opens an id as a path without decoding it, so the path must need no URL escapes.
    location = ENTRY + re.sub(r"[^\w./-]", lambda match: f"~{ord(match[0]):02x}", name)
    size, sha256 = _store(archive, f"{root}/{location}", content)
    # Python's own table, since the system's differs from one computer to the next.
    media_type = mimetypes.MimeTypes().guess_type(location)[0]
    return {
        "@id": f"./{location}",
        "@type": "File",
        # Notebooks list attachments without folders, and predictions and candidates share names.
        "name": name.replace("/", "-"),
        "encodingFormat": media_type or "text/plain",
        "contentSize": str(size),
        "sha256": sha256,
    }


def _store(archive: ZipFile, member: str, content: Path | bytes) -> tuple[int, str]:
    """Return the size and SHA-256. A member opened by name has a fixed date."""
    size = len(content) if isinstance(content, bytes) else content.stat().st_size
    with archive.open(member, "w", force_zip64=size > ZIP64_LIMIT // 2) as target:
        if isinstance(content, bytes):
            target.write(content)
            return size, hashlib.sha256(content).hexdigest()
        with content.open("rb") as source:
            shutil.copyfileobj(source, target)
    return size, sha256_of(content)


def _description(results: Results) -> str:
    """The verdicts, in text that reads the same as Markdown (Kadi4Mat) and plain (SampleDB)."""
    paragraphs = []
    for dataset in results.datasets:
        paragraphs.append(f"Dataset {dataset.name}: {dataset.summary}")
        for evaluation in results.evaluations:
            if evaluation.dataset == dataset.name:
                verdict = ", ".join(filter(None, [evaluation.status, evaluation.verdict]))
                paragraphs.append(f"Model {evaluation.model}: {verdict}. {evaluation.summary}")
    lines = (" ".join(words.printable(paragraph).split()) for paragraph in paragraphs)
    text = "\n\n".join(MARKUP.sub(r"\\\g<0>", line) for line in lines)
    return words.shortened(text or results.status, LONGEST_DESCRIPTION)


def _graph(results: Results, summary_html: str, parts: list[Node]) -> list[Node]:
    created = results.record.created.isoformat(timespec="seconds")
    profiles = [
        {"@id": address, "@type": ["CreativeWork", "Profile"], "name": name}
        for address, name in PROFILES.items()
    ]
    publisher = {"@id": "#reportgen", "@type": "Organization", "name": "reportgen"}
    # RO-Crate requires a licence, and only the data's owner can grant one.
    licence = {
        "@id": "#licence",
        "@type": "CreativeWork",
        "name": "No licence stated",
        "description": "Ask the owner of the data before reusing it.",
    }
    author = {"@id": "#author", "@type": "Person", "name": results.author}
    credit = {"author": _link(author)} if results.author else {}
    entry = {
        "@id": f"./{ENTRY}",
        "@type": "Dataset",
        "genre": "experiment",
        "name": words.shortened(results.title, LONGEST_NAME),
        **credit,
        "dateCreated": created,
        "dateModified": created,
        "temporal": created,  # eLabFTW dates the entry by this.
        "keywords": "reportgen,calibration",
        "text": summary_html,  # For eLabFTW.
        "description": _description(results),
        "hasPart": [_link(part) for part in parts],
    }
    root = {
        "@id": "./",
        "@type": "Dataset",
        "conformsTo": [_link(profile) for profile in profiles],
        "name": results.title,
        **credit,
        "description": "A report on whether the error bars of models can be trusted.",
        "datePublished": created,
        "license": _link(licence),
        "hasPart": [_link(entry)],
    }
    descriptor = {
        "@id": METADATA,
        "@type": "CreativeWork",
        "about": _link(root),
        "conformsTo": {"@id": RO_CRATE},
        "version": "1.0",
        "dateCreated": created,
        "sdPublisher": _link(publisher),
    }
    people = [author] if results.author else []
    return [descriptor, root, entry, *parts, *people, publisher, licence, *profiles]


def _link(node: Node) -> Node:
    return {"@id": node["@id"]}
