package mcpserver

import (
	"bufio"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// textPiece is how much text is escaped at a time, so that a large reply is never copied whole.
const textPiece = 8 << 10

// A bulk writes one JSON value, on one line. A bufio.Writer keeps its first error, so only the last write is checked.
type bulk func(*bufio.Writer) error

func arrayOf[T any](items []T, write func(*bufio.Writer, T) error) bulk {
	return func(out *bufio.Writer) error {
		_ = out.WriteByte('[')
		for i, item := range items {
			if i > 0 {
				_ = out.WriteByte(',')
			}
			if err := write(out, item); err != nil {
				return err
			}
		}
		return out.WriteByte(']')
	}
}

func writeContent(out *bufio.Writer, item Content) error {
	if item.Type != "text" {
		return json.MarshalWrite(out, item, jsontext.AllowInvalidUTF8(true))
	}
	_, _ = out.WriteString(`{"type":"text","text":"`)
	var quoted []byte
	for text := item.Text; len(text) > 0; {
		end := min(len(text), textPiece)
		for end < min(len(text), textPiece+utf8.UTFMax) && !utf8.RuneStart(text[end]) {
			end++
		}
		quoted, _ = jsontext.AppendQuote(quoted[:0], text[:end]) // Bytes that are not UTF-8 are replaced.
		_, _ = out.Write(quoted[1 : len(quoted)-1])
		text = text[end:]
	}
	_, err := out.WriteString(`"}`)
	return err
}
