package jq

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"time"
	"unicode/utf8"
)

// pattern is what the meter knows of a regular expression.
type pattern struct {
	size   int // instructions
	groups int
	first  *regexp.Regexp
	next   *regexp.Regexp // first, after one character of context for ^ and \b
}

// admitMatch charges for matching a regular expression against text.
func (m *meter) admitMatch(text string, expression, options any, onlyTest bool) {
	source, _ := expression.(string)
	flags, _ := options.(string)
	p := m.pattern(source, flags)
	if p == nil {
		return
	}
	all := !onlyTest && strings.Contains(flags, "g")
	matches := 1
	if all {
		matches += len(text)
	}
	// Each search may read to the end of the text, so finding all matches is
	// quadratic at worst. That is too rare to refuse on suspicion.
	const quick = 5e6
	if float64(matches)*float64(len(text))*float64(p.size*p.groups) > quick {
		matches = m.rehearse(p, text, all)
	}
	if !onlyTest {
		m.pin(text)
		// An empty match can follow each match.
		m.reserve(matches * p.groups * 2 * objectBytes)
	}
}

// pattern returns nil for an expression that gojq will reject by itself.
func (m *meter) pattern(source, flags string) *pattern {
	key := [2]string{source, flags}
	if p, ok := m.patterns[key]; ok {
		return p
	}
	if len(source)+len(flags) > MaxRegexpBytes {
		stop(fmt.Errorf("a regular expression is longer than %d bytes", MaxRegexpBytes))
	}
	if strings.Contains(flags, "i") {
		source = "(?i)" + source
	}
	if strings.Contains(flags, "m") {
		source = "(?s)" + source
	}
	start := time.Now()
	tree, err := syntax.Parse(source, syntax.Perl)
	// It is compiled twice here and twice by gojq, and cached by both.
	m.afford(4 * float64(time.Since(start)))
	if err != nil {
		m.reserve(8 * len(source))
		return nil
	}
	p := &pattern{size: instructions(tree), groups: tree.MaxCap() + 1}
	m.hide(4<<10 + p.size*(1<<10+4*slotBytes*p.groups))
	if p.first, err = regexp.Compile(source); err == nil {
		// Printing the tree closes a \Q that would swallow the bracket.
		if strings.Contains(source, `\Q`) {
			source = tree.String()
		}
		p.next, err = regexp.Compile(`(?s:.)(?:` + source + `)`)
	}
	if err != nil {
		stop(describe(err))
	}
	m.patterns[key] = p
	return p
}

func instructions(tree *syntax.Regexp) int {
	n := 1 + len(tree.Rune)
	if tree.Op == syntax.OpCharClass {
		n = 1 + len(tree.Rune)/32
	}
	for _, sub := range tree.Sub {
		n += instructions(sub)
	}
	return n * max(1, tree.Min, tree.Max)
}

// rehearse does the search in a way that can be interrupted, which shows how
// long gojq's will take. It returns the number of matches.
func (m *meter) rehearse(p *pattern, text string, all bool) int {
	start, matches := time.Now(), 0
	reader := &pollingReader{meter: m}
	for at, re := 0, p.first; matches*objectBytes <= m.allowance; re = p.next {
		reader.Reset(text[at:])
		found := re.FindReaderSubmatchIndex(reader)
		if found == nil {
			break
		}
		if matches++; !all {
			break
		}
		// The next search starts at the last character of this match. After
		// an empty one, that character must not be the context once more.
		end := at + found[1]
		_, last := utf8.DecodeLastRuneInString(text[at:end])
		if re == p.next && end-last == at {
			last = 0
		}
		at = end - last
	}
	m.afford(2 * float64(time.Since(start)))
	return matches
}

// pollingReader aborts a search when the time is up.
type pollingReader struct {
	strings.Reader
	meter *meter
}

// ReadRune implements [io.RuneReader].
func (r *pollingReader) ReadRune() (rune, int, error) {
	r.meter.poll()
	return r.Reader.ReadRune()
}
