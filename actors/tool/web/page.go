package web

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"

	"github.com/fx/fx/actors/picture"
	"github.com/fx/fx/actors/text"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
)

type page struct {
	asked, url   string
	fetched      time.Time
	status, size int
	// kind is markdown, text, image or binary.
	mediaType, kind, content string
	blob                     string
	images                   []record.Image
}

func (w *Web) read(address *url.URL, response head, body []byte) (p page, err error) {
	mediaType, parameters, _ := mime.ParseMediaType(cmp.Or(response.header.Get("Content-Type"), http.DetectContentType(body)))
	p = page{url: address.String(), status: response.status, size: len(body), mediaType: text.Line(mediaType, 100), kind: "text"}
	content, isText := decode(body, mediaType, strings.ToLower(parameters["charset"]))
	if image, unfit := picture.Prepare(messages.Image{Data: body}); unfit == nil {
		p.kind, p.content = "image", "[the image follows]"
		p.blob, err = w.Blobs.Put(image.Data)
		p.images = []record.Image{{Path: p.url, MediaType: picture.MediaType(image.Data), Blob: p.blob}}
		return p, err
	} else if !isText {
		p.blob, err = w.Blobs.Put(body)
		p.kind, p.content = "binary", fmt.Sprintf("[%d bytes, kept under the handle %s%s]", len(body), record.BlobHandle, p.blob)
		return p, err
	}
	if strings.Contains(mediaType, "html") {
		// A page that is too odd for the converter is given as it came.
		if markdown, err := toMarkdown(content, p.url); err == nil {
			content, p.kind = markdown, "markdown"
		}
	}
	p.content = text.Printable(content)
	return p, nil
}

func toMarkdown(html, address string) (string, error) {
	c := converter.NewConverter(converter.WithPlugins(base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(), table.NewTablePlugin()))
	for _, noise := range []string{"svg", "nav", "template"} {
		c.Register.TagType(noise, converter.TagTypeRemove, converter.PriorityEarly)
	}
	return c.ConvertString(html, converter.WithDomain(address))
}

// decode knows UTF-8, UTF-16 and Latin-1. The tables for the other encodings would add a
// megabyte to the binary, so their bytes are shown as escapes.
func decode(body []byte, mediaType, charset string) (content string, isText bool) {
	for mark, order := range map[string]binary.ByteOrder{"\xff\xfe": binary.LittleEndian, "\xfe\xff": binary.BigEndian} {
		if bytes.HasPrefix(body, []byte(mark)) {
			units := make([]uint16, len(body)/2-1)
			for i := range units {
				units[i] = order.Uint16(body[2+2*i:])
			}
			return string(utf16.Decode(units)), true
		}
	}
	switch textual := strings.HasPrefix(mediaType, "text/"); {
	case bytes.IndexByte(body, 0) >= 0 || mediaType == "application/pdf" || !textual && !utf8.Valid(body):
		return "", false
	case !utf8.Valid(body) && (charset == "" || charset == "iso-8859-1" || charset == "windows-1252"):
		runes := make([]rune, len(body))
		for i, b := range body {
			runes[i] = rune(b)
		}
		return string(runes), true
	}
	return strings.TrimPrefix(string(body), "\ufeff"), true
}
