package webfetch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
)

const (
	// sniffedBytes is how far a declaration of the charset, or a sign of binary data, is looked for.
	sniffedBytes = 32 << 10
	// maxComplaintRunes is what the model is told of the text of an error page.
	maxComplaintRunes = 1000
)

// document is a response as text.
type document struct {
	url, title, text string
	// cut says that the text is only its start.
	cut bool
}

// document fails for an error page, and for what is no text.
func (r *response) document(ctx context.Context) (document, error) {
	doc, err := r.read(ctx)
	if r.code/100 == 2 {
		return doc, err
	}
	complaint := fmt.Sprintf("%s answered %d %s\n\n%.*s", r.url.Redacted(), r.code, http.StatusText(r.code),
		maxComplaintRunes, doc.text)
	return doc, errors.New(strings.TrimSpace(complaint))
}

func (r *response) read(ctx context.Context) (document, error) {
	declared := r.header.Get("Content-Type")
	kind, sniffed := mediaType(declared), mediaType(http.DetectContentType(r.body))
	if kind == "" {
		kind = sniffed
	}
	isHTML := kind == "text/html" || kind == "application/xhtml+xml"
	if coding := r.header.Get("Content-Encoding"); coding != "" && coding != "identity" {
		return document{}, fmt.Errorf("the answer is compressed with %.40q, which was not asked for", coding)
	}
	text := decode(r.body, declared, isHTML)
	// Servers call source code all sorts of things, such as video/mp2t for TypeScript, so the content decides.
	claimsText := strings.HasPrefix(kind, "text/") || strings.Contains(declared, "charset")
	if strings.Contains(text[:min(len(text), sniffedBytes)], "\x00") ||
		!claimsText && !strings.HasPrefix(sniffed, "text/") {
		return document{}, fmt.Errorf("it is no text, but %.80s. If you need it, download it with a command", kind)
	}
	doc := document{text: text}
	if isHTML {
		var err error
		doc, err = fromHTML(ctx, text, r.url)
		if err != nil {
			return doc, err
		}
	}
	doc.url, doc.cut = r.url.Redacted(), doc.cut || r.cut
	return doc, nil
}

func mediaType(contentType string) string {
	kind, _, _ := strings.Cut(contentType, ";")
	return strings.ToLower(strings.TrimSpace(kind))
}

// decode goes by the byte order mark, the header, and then what the document says of itself.
func decode(body []byte, contentType string, isHTML bool) string {
	const guess = "windows-1252" // the library's, for whatever starts with 1,024 bytes of ASCII
	encoding, name, certain := charset.DetermineEncoding(body, contentType)
	if !certain && (name == guess || !isHTML) {
		if isUTF8(body) {
			return strings.ToValidUTF8(string(body), "")
		}
		declaration := regexp.MustCompile(`(?i)<(?:meta[^>]+charset|\?xml[^>]+encoding)\s*=\s*["']?([\w-]+)`)
		if found := declaration.FindSubmatch(body[:min(len(body), sniffedBytes)]); found != nil {
			encoding, _, _ = charset.DetermineEncoding(nil, "text/plain; charset="+string(found[1]))
		}
	}
	text, _ := encoding.NewDecoder().Bytes(body) // it replaces what it cannot decode
	return strings.ToValidUTF8(string(bytes.TrimPrefix(text, []byte("\ufeff"))), "\ufffd")
}

// isUTF8 overlooks a last character that the limit on size has cut.
func isUTF8(body []byte) bool {
	if len(body) > maxBodyBytes {
		body = bytes.TrimRight(body, string(utf8.RuneError))
	}
	return utf8.Valid(body)
}
