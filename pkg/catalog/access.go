package catalog

import (
	"net/http"
	"strings"
)

// decideWrites sets Write on each operation. x-write decides where it is present, and otherwise
// the method. One exception keeps the broker's convention of marking only its writes: where some
// POST is marked as a write and no PUT, PATCH or DELETE is left unmarked, an unmarked POST reads.
// That cannot be known unless the whole document was read.
func decideWrites(operations []*Operation, complete bool) {
	marksPosts, marksAll := false, complete
	for _, op := range operations {
		write, marked := op.marker()
		switch op.Method {
		case http.MethodPost:
			marksPosts = marksPosts || write
		case http.MethodPut, http.MethodPatch, http.MethodDelete:
			marksAll = marksAll && marked
		}
	}
	for _, op := range operations {
		write, marked := op.marker()
		if !marked {
			write = !SafeMethod(op.Method) && (op.Method != http.MethodPost || !marksPosts || !marksAll)
		}
		// On a path the marker can only add caution.
		op.Write = write || !marked && isTrue(op.item.get("x-write").Text())
	}
}

// marker reads x-write. Any value but false counts as true, so that a misspelling hides a tool
// rather than exposing one.
func (op *Operation) marker() (write, marked bool) {
	value := op.own.get("x-write")
	return value.Exists() && !strings.EqualFold(value.Text(), "false"), value.Exists()
}

func isTrue(text string) bool { return strings.EqualFold(text, "true") }

// SafeMethod reports whether HTTP defines the method as one that only reads.
func SafeMethod(method string) bool {
	return method == http.MethodGet || method == http.MethodHead || method == http.MethodOptions || method == "QUERY"
}
