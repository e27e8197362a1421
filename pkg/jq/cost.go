package jq

import (
	"maps"
	"math"
	"math/big"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/itchyny/gojq"
)

// guard returns the built-in call, made to run only when the run can afford it.
func (m *meter) guard(name string, call native) native {
	return func(in any, args []any) any {
		m.admit(name, in, args)
		out := call(in, args)
		// These are the two ways to come by a longer number.
		if _, isBig := out.(*big.Int); isBig || name == "fromjson" {
			m.weigh(out)
		}
		return out
	}
}

// admit charges for a call to one of gojq's Go functions. Those not named here
// allocate next to nothing, and at worst read one string.
func (m *meter) admit(name string, in any, args []any) {
	text, _ := in.(string)
	switch name {
	case "_add":
		if args[0] != nil && args[1] != nil {
			m.reserve(ownBytes(args[0]) + ownBytes(args[1]))
		}
	case "_subtract":
		m.admitPairs(args[0], args[1])
	case "_multiply":
		m.admitProduct(args[0], args[1])
	case "_divide":
		m.admitSplit(args[0], args[1])
	case "split":
		m.admitSplit(in, args[0])
	case "add":
		m.admitJoin(in, nil)
	case "join":
		m.admitJoin(in, args[0])

	case "_equal", "_notequal", "_less", "_lesseq", "_greater", "_greatereq":
		// Either side bounds the comparison.
		if width(args[0]) < width(args[1]) {
			m.afford(m.weigh(args[0]).time())
		} else {
			m.afford(m.weigh(args[1]).time())
		}
	case "sort", "unique":
		m.admitSort(in)
	case "_sort_by", "_group_by", "_unique_by":
		m.admitSort(args[0])
	case "min", "max":
		m.admitPasses(in, 1)
	case "_min_by", "_max_by":
		m.admitPasses(args[0], 1)
	case "bsearch":
		m.admitPasses(in, 1)
		m.afford(m.weigh(args[0]).time() * math.Log2(float64(width(in)+2)))
	case "contains", "inside":
		a, b := m.weigh(in), m.weigh(args[0])
		m.afford(float64(a.nodes)*b.time() + float64(b.nodes)*a.time())
	case "index", "rindex", "indices":
		m.admitSearch(in, args[0], name == "indices")

	case "_index":
		m.admitIndex(args[0], args[1])
	case "_slice":
		m.pin(args[0])
	case "getpath":
		m.admitRead(in, args[0])
	case "setpath", "_setpath":
		m.admitWrite(in, args[0], args[1], asCopies(args[len(args)-1]))
	case "delpaths", "_delpaths":
		m.admitDelete(in, args[0])

	case "_match", "_splits":
		m.admitMatch(text, args[0], args[1], name == "_match" && args[2] == true)
	case "ltrimstr", "rtrimstr", "trimstr", "ltrim", "rtrim", "trim":
		m.pin(text)
	case "tostring":
		if text == "" {
			m.admitEncode(in)
		}
	case "tojson", "_tohtml", "_touri", "_tourid", "_tocsv", "_totsv", "_tosh", "_tobase64", "_tobase64d", "modulemeta":
		m.admitEncode(in)
	case "format", "strptime":
		m.admitEncode([]any{in, args[0]})
	case "strftime", "strflocaltime":
		m.reserve(256 * ownBytes(args[0])) // %1024Y pads to that width
	case "fromjson":
		values := strings.Count(text, ",") + strings.Count(text, "[")
		m.reserve(3*len(text) + entryBytes*values + objectBytes*strings.Count(text, "{"))
	case "tonumber":
		if len(text) > MaxDigits && strings.Trim(text, "0123456789+-.eE") == "" {
			stop(tooManyDigits())
		}
	case "explode":
		m.reserve(slotBytes * len(text))
	case "keys", "reverse", "implode", "ascii_downcase", "ascii_upcase", "_captures":
		m.reserve(2 * ownBytes(in))
	case "flatten":
		m.reserve(2 * slotBytes * m.weigh(in).nodes)
	case "transpose":
		longest := 0
		for _, row := range elements(in) {
			longest = max(longest, width(row))
		}
		m.reserve(slotBytes * longest * (width(in) + 4))
	case "jn", "yn":
		order, _ := gojq.ToFloat64(args[0])
		if math.IsNaN(order) {
			order = math.Inf(1)
		}
		m.afford(50 * math.Abs(order))
	case "builtins":
		m.reserve(16 << 10)
	}
}

func elements(v any) []any {
	if object, ok := v.(map[string]any); ok {
		return slices.Collect(maps.Values(object))
	}
	array, _ := v.([]any)
	return array
}

func (m *meter) admitProduct(a, b any) {
	if width(a) > 0 || width(b) > 0 {
		// A recursive merge copies and rehashes the objects that meet.
		wa, wb := m.weigh(a), m.weigh(b)
		m.afford(wa.time() + wb.time())
		m.reserve(entryBytes*(wa.members+wb.members) + objectBytes*min(wa.members, wb.members))
		return
	}
	if _, ok := b.(string); ok {
		a, b = b, a
	}
	if text, ok := a.(string); ok {
		times, _ := gojq.ToInt(b)
		m.reserve(len(text) * min(max(times, 0), m.allowance+1))
	}
}

func (m *meter) admitSplit(in, separator any) {
	if text, ok := in.(string); ok {
		sep, _ := separator.(string)
		m.pin(text)
		m.reserve(3 * slotBytes * strings.Count(text, sep))
	}
}

func (m *meter) admitJoin(in, separator any) {
	bytes, each := 0, ownBytes(separator)+8
	for _, element := range elements(in) {
		if bytes += each + ownBytes(element); bytes > m.allowance {
			break
		}
	}
	m.reserve(2 * bytes) // the result is copied as it grows
}

func (m *meter) admitEncode(v any) {
	// An escape makes six bytes of one, and the result is copied as it grows.
	w := m.weigh(v)
	m.afford(w.time())
	m.reserve(8*w.text + 2*w.digits + 2*slotBytes*w.nodes)
}

func (m *meter) admitSort(keys any) {
	m.admitPasses(keys, 2*math.Log2(float64(width(keys)+1)))
	m.reserve(5 * slotBytes * width(keys))
}

// admitPasses charges for comparing each of keys with another, passes times over.
func (m *meter) admitPasses(keys any, passes float64) {
	// The other may be the widest object, whose keys are sorted every time.
	w := m.weigh(keys)
	m.afford(passes * (w.time() + memberTime*float64(w.widest*width(keys))/2))
}

// admitPairs charges for comparing each element of a with each of b.
func (m *meter) admitPairs(a, b any) {
	if width(a) > 0 {
		m.afford(float64(width(a))*m.weigh(b).time() + float64(max(width(b), 1))*m.weigh(a).time())
		m.reserve(slotBytes * width(a))
	}
}

func (m *meter) admitSearch(in, wanted any, all bool) {
	text, isText := in.(string)
	part, _ := wanted.(string)
	switch {
	case !isText:
		m.admitPairs(in, wanted)
	case !utf8.ValidString(text) || !utf8.ValidString(part):
		// gojq falls back on arrays of code points.
		m.afford(nodeTime * float64(len(text)) * float64(len(part)))
		m.reserve(3 * slotBytes * (len(text) + len(part)))
	case all:
		overlapping := min(len(text), strings.Count(text, part)*len(part))
		m.afford(textTime * float64(overlapping) * float64(len(part)))
		m.reserve(3 * slotBytes * overlapping)
	}
}
