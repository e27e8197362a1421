package jq

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/itchyny/gojq"
)

func parse(source string) (*gojq.Query, error) {
	if len(source) > MaxSourceBytes {
		return nil, fmt.Errorf("it is %d bytes long, and the limit is %d", len(source), MaxSourceBytes)
	}
	if nesting(source) > MaxSourceNesting {
		return nil, fmt.Errorf("its brackets are nested more than %d deep", MaxSourceNesting)
	}
	query, err := gojq.Parse(source)
	if syntax, ok := errors.AsType[*gojq.ParseError](err); ok {
		before := source[:min(max(syntax.Offset-len(syntax.Token), 0), len(source))]
		line := strings.Count(before, "\n") + 1
		column := utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
		return nil, fmt.Errorf("%w at line %d, column %d", err, line, column)
	}
	return query, err
}

// nesting returns the greatest depth of brackets outside strings and comments.
func nesting(source string) int {
	var open []bool // for each open bracket, whether closing it resumes a string
	deepest, inString := 0, false
	for i := 0; i < len(source); i++ {
		switch c := source[i]; {
		case c == '"':
			inString = !inString
		case inString:
			if c == '\\' {
				if i++; strings.HasPrefix(source[i:], "(") {
					open, inString = append(open, true), false
				}
			}
		case c == '#':
			comment, _, _ := strings.Cut(source[i:], "\n")
			i += len(comment)
		case c == '(' || c == '[' || c == '{':
			open = append(open, false)
		case (c == ')' || c == ']' || c == '}') && len(open) > 0:
			open, inString = open[:len(open)-1], open[len(open)-1]
		}
		deepest = max(deepest, len(open))
	}
	return deepest
}
