package graph

import (
	"fmt"
	"slices"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/kurirhq/kurir/domain"
)

const (
	maxTokens     = 2000 // Validation compares fields in pairs. Every field of the schema fits five times over.
	maxSelections = 1000 // With fragments expanded: a few lines of them can stand for billions.
	maxDepth      = 20   // The introspection query that tools send is 15 deep.
	maxRootFields = 50   // Each is a command or a search of its own.
)

// checkShape refuses a valid operation that is too large, before any of it runs.
func checkShape(op *graphql.OperationContext) *domain.Error {
	var s shape
	if refused := s.walk(op.Operation.SelectionSet, 1); refused != nil {
		return refused
	}
	if n := len(graphql.CollectFields(op, op.Operation.SelectionSet, nil)); n > maxRootFields {
		return domain.TooLarge("", fmt.Sprintf("the operation has %d top-level fields; the limit is %d", n, maxRootFields))
	}
	return nil
}

type shape struct{ selections int }

// walk stops at the first limit that is passed, which bounds its own work too.
func (s *shape) walk(set ast.SelectionSet, depth int) (refused *domain.Error) {
	for _, selection := range set {
		switch s.selections++; {
		case depth > maxDepth:
			return domain.TooLarge("", fmt.Sprintf("the operation nests fields more than %d deep", maxDepth))
		case s.selections > maxSelections:
			return domain.TooLarge("", fmt.Sprintf("the operation has more than %d selections once its fragments are expanded", maxSelections))
		}
		switch selection := selection.(type) {
		case *ast.Field:
			refused = s.walk(selection.SelectionSet, depth+1)
		case *ast.InlineFragment:
			ignoreDefer(&selection.Directives)
			refused = s.walk(selection.SelectionSet, depth)
		case *ast.FragmentSpread:
			ignoreDefer(&selection.Directives)
			refused = s.walk(selection.Definition.SelectionSet, depth)
		}
		if refused != nil {
			return refused
		}
	}
	return nil
}

// ignoreDefer keeps a fragment in the one response that is sent. gqlgen would
// leave its fields null, for a second response to fill in.
func ignoreDefer(directives *ast.DirectiveList) {
	*directives = slices.DeleteFunc(*directives, func(d *ast.Directive) bool { return d.Name == "defer" })
}
