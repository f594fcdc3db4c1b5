"""Import files that a test writes, and build small files of the binary formats."""

import csv
import io
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

import polars as pl

from mediastance.core.schemas import TRANSCRIPT_SCHEMA
from mediastance.tasks.ingestion.import_transcripts import import_transcripts
from mediastance.tasks.ingestion.readers.document import ImportOptions

PACKAGE = "http://schemas.openxmlformats.org/package/2006"
DOCX_PARTS = {
    "[Content_Types].xml": f'<Types xmlns="{PACKAGE}/content-types">'
    '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    '<Override PartName="/word/document.xml" '
    'ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"/></Types>',
    "_rels/.rels": f'<Relationships xmlns="{PACKAGE}/relationships"><Relationship Id="r1" Target="word/document.xml" '
    'Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument"/></Relationships>',
}


def import_file(corpus, content, name="in.csv", dry_run=False, **options):
    """Write `content` beside the corpus, and import it."""
    path = corpus.root.parent / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return import_transcripts(corpus, [path], ImportOptions(**options), dry_run)


def read_stored(corpus, *columns):
    """Return the stored transcripts' `columns` as sorted tuples, or as sorted values if there is one column."""
    frames = [corpus.read("transcripts", partition) for partition in corpus.list_partitions()]
    rows = sorted(pl.concat([TRANSCRIPT_SCHEMA.to_frame(), *frames]).select(columns).rows())
    return [row[0] for row in rows] if len(columns) == 1 else rows


def make_csv(header, *rows):
    file = io.StringIO()
    csv.writer(file).writerows([header.split(","), *rows])
    return file.getvalue()


def make_zip(parts):
    file = io.BytesIO()
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def make_docx(lines):
    body = "".join(f"<w:p><w:r><w:t>{escape(line)}</w:t></w:r></w:p>" for line in lines)
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    document = f'<w:document xmlns:w="{namespace}"><w:body>{body}</w:body></w:document>'
    return make_zip(DOCX_PARTS | {"word/document.xml": document})


def make_rtf(lines):
    return r"{\rtf1\ansi{\fonttbl{\f0 Helvetica;}}\f0 " + "\\par\n".join(lines) + "}"


def make_pdf(pages):
    """`pages` holds the ASCII lines of each page."""
    kids = " ".join(f"{4 + 2 * index} 0 R" for index in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    for lines in pages:
        escaped = (line.replace("\\", "").replace("(", r"\(").replace(")", r"\)") for line in lines)
        stream = "BT /F1 9 Tf 12 TL 40 760 Td " + " ".join(f"({line}) '" for line in escaped) + " ET"
        resources = "/MediaBox[0 0 612 792]/Resources<</Font<</F1 3 0 R>>>>"
        objects.append(f"<</Type/Page/Parent 2 0 R{resources}/Contents {len(objects) + 2} 0 R>>")
        objects.append(f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream")
    file = io.BytesIO()
    file.write(b"%PDF-1.4\n")
    table = f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{file.tell():010} 00000 n \n"
        file.write(f"{number} 0 obj\n{content}\nendobj\n".encode("ascii", "replace"))
    file.write(f"{table}trailer\n<</Size {len(objects) + 1}/Root 1 0 R>>\nstartxref\n{file.tell()}\n%%EOF\n".encode())
    return file.getvalue()
