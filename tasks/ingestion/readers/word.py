"""The text of a Word document, without its headers, footers and comments."""

import io
from zipfile import ZipFile

lazy import docx

from mediastance.core.tables.workbooks import check_unzipped_size

NAMESPACE = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
TEXT = f"{NAMESPACE}t"
CHARACTERS = {
    f"{NAMESPACE}{tag}": character
    for tag, character in {"p": "\n", "br": "\n", "cr": "\n", "tab": " ", "noBreakHyphen": "-"}.items()
}
# Word stores a text box twice, the second time for older readers; a moved passage also stands in its old position.
DUPLICATES = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback", f"{NAMESPACE}moveFrom"
# The tree takes about ten times the memory of the XML.
MAX_XML_BYTES = 80_000_000


def extract_docx_text(content: bytes) -> str:
    archive = ZipFile(io.BytesIO(content))
    if not any(name.startswith("word/") for name in archive.namelist()):
        raise ValueError("it is a ZIP archive but not a DOCX file; unzip it, or save the document as DOCX")
    check_unzipped_size(archive)
    if sum(member.file_size for member in archive.infolist() if member.filename.endswith(".xml")) > MAX_XML_BYTES:
        raise ValueError(f"its XML is over the limit of {MAX_XML_BYTES:,} bytes; export fewer documents per file")
    try:
        body = docx.Document(io.BytesIO(content)).element.body
    except (KeyError, SyntaxError, AttributeError) as error:
        raise ValueError(f"it is not a valid DOCX file: {error}") from error
    for duplicate in list(body.iter(*DUPLICATES)):
        duplicate.clear()
    # Iterating the tree includes tables and tracked insertions, which `Document.paragraphs` omits.
    return "".join(CHARACTERS.get(element.tag) or element.text or "" for element in body.iter(TEXT, *CHARACTERS))
