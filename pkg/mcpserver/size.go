package mcpserver

import "bytes"

// cost returns the size of JSON once it is put inside a JSON string, as Lambda does with a reply.
func cost(json []byte) int {
	return len(json) + bytes.Count(json, []byte(`"`)) + bytes.Count(json, []byte(`\`))
}

// textCost returns the size of text once it is encoded as a JSON string twice.
func textCost(text []byte) int {
	size := len(text)
	for _, r := range string(text) {
		switch {
		case r == '"' || r == '\\':
			size += 3
		case r == '\n' || r == '\r' || r == '\t':
			size += 2
		case r < ' ' || r == '\u2028' || r == '\u2029' || r == '\ufffd':
			size += 6
		}
	}
	return size
}

// spend takes size from what the exchange may still answer, if that much is left.
func (s *Server) spend(x *exchange, size int) bool {
	if x.spent.Add(int64(size)) > int64(s.maxResult) {
		x.spent.Add(-int64(size))
		return false
	}
	return true
}

// spendOn is spend for the content of a result.
func (s *Server) spendOn(x *exchange, result *Result) bool {
	const worstEscape, overhead = 7, 200
	size := 0
	for _, item := range result.Content {
		size += overhead + len(item.MIMEType) + len(item.Data)/3*4
		if item.Resource != nil {
			size += len(item.Resource.URI) + len(item.Resource.MIMEType) + len(item.Resource.Blob)/3*4
		}
		// Counting takes a pass over the text, which a lone result far below the limit can do without.
		if !x.batch && len(item.Text)*worstEscape < s.maxResult/len(result.Content)-size {
			size += len(item.Text)
		} else {
			size += textCost(item.Text)
		}
	}
	return s.spend(x, size)
}
