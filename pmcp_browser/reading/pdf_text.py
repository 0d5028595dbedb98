"""A script that writes the text of the PDF on descriptor 3 to descriptor 4."""

import sys


def main(packages: str, room: int) -> None:
    sys.path.append(packages)
    import pypdfium2

    with open(3, "rb") as source, open(4, "w", encoding="utf-8", errors="replace") as output:
        source.seek(0)
        try:
            document = pypdfium2.PdfDocument(source)
        except pypdfium2.PdfiumError as error:
            sys.exit(f"It is damaged, or needs a password: {error}")
        for number, page in enumerate(document, 1):
            text = page.get_textpage().get_text_bounded()[:room].strip()
            output.write(f"## PDF page {number}\n{text or '(no text: this page is empty, or a picture)'}\n\n")
            page.close()
            room -= len(text)
            if room <= 0:
                output.write(
                    f"(The text is cut here, at its size limit. The PDF has {len(document)} pages.)\n"
                )
                return


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
