package cli

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/modernloop/v2-mcp/pkg/gateway"
)

// readableSize is the size up to which a bundle is indented. Past it nobody reads the file,
// and white space only slows each cold start.
const readableSize = 1 << 20

func (p *program) bundle() *cobra.Command {
	return &cobra.Command{
		Use: "bundle", Short: "Print the document as one JSON file, to embed as openapi.json", Args: cobra.NoArgs,
		Long: "Prints the document, with the files that it refers to, as one JSON file. The file records whether\n" +
			"it is the broker's (--remote-spec) or another API's (--spec), to which the key is never sent.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			g, err := p.open(cmd)
			if err != nil {
				return err
			}
			if len(g.Catalog.Operations()) == 0 {
				return errors.New("the document has no operations")
			}
			text := fmt.Appendf(nil, `{"%s":%t`, gateway.BrokerMark, g.ForBroker)
			for member := range g.Catalog.Document().Root.Members {
				if member.Key != gateway.BrokerMark {
					text, _ = jsontext.AppendQuote(append(text, ','), member.Key) // The text is UTF-8.
					text = append(append(text, ':'), member.Raw...)
				}
			}
			bundle := jsontext.Value(append(text, '}'))
			if err = bundle.Compact(); err == nil && len(bundle) <= readableSize {
				err = bundle.Indent(jsontext.WithIndent("  "))
			}
			if err == nil {
				_, err = cmd.OutOrStdout().Write(append(bundle, '\n'))
			}
			return err
		},
	}
}
