package catalog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Suggest lists valid names for an error about a wrong one: all of them if they are few,
// and otherwise those most like it.
func Suggest(wrong string, valid []string) string {
	const few, nearest = 60, 10
	if len(valid) == 0 {
		return "none"
	}
	if len(valid) <= few {
		return strings.Join(valid, ", ")
	}
	wrong = strings.ToLower(wrong[:min(len(wrong), maxName)])
	distance := make(map[string]int, len(valid))
	for _, name := range valid {
		distance[name] = levenshtein.ComputeDistance(wrong, strings.ToLower(name))
	}
	sorted := slices.SortedStableFunc(slices.Values(valid), func(a, b string) int { return distance[a] - distance[b] })
	return fmt.Sprintf("%s and %d more", strings.Join(sorted[:nearest], ", "), len(valid)-nearest)
}
