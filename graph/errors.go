package graph

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"regexp"
	"runtime/debug"
	"strings"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/kurirhq/kurir/domain"
)

var errInternal = &domain.Error{Code: "internal", Message: "Kurir failed to serve this; its log has the cause"}

// faults keeps the text of Kurir's own errors in its log.
type faults struct{ log *slog.Logger }

// present returns a resolver's error as the caller may see it.
func (f faults) present(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if refused, ok := errors.AsType[*domain.Error](err); ok {
		return refusal(refused)
	}
	if ctx.Err() == nil { // A client that hangs up is no fault.
		f.log.ErrorContext(ctx, "a GraphQL field failed", "path", graphql.GetPath(ctx).String(), "error", err)
	}
	return refusal(errInternal)
}

func (f faults) recovered(ctx context.Context, value any) error {
	return f.present(context.WithoutCancel(ctx), fmt.Errorf("panic: %v\n%s", value, debug.Stack()))
}

// withCode gives a code to the errors that gqlgen makes of arguments it cannot read.
func withCode(ctx context.Context, err error) *gqlerror.Error {
	presented := graphql.DefaultErrorPresenter(ctx, err)
	if presented.Extensions == nil {
		presented.Extensions = refusal(domain.Invalid("", "")).Extensions
	}
	return presented
}

// refusal puts a refusal in GraphQL's words.
func refusal(e *domain.Error) *gqlerror.Error {
	renamed := *e
	renamed.Field = fieldName(e.Field)
	extensions := map[string]any{"code": e.Code}
	if renamed.Field != "" {
		extensions["field"] = renamed.Field
	}
	if e.RetryAfter > 0 {
		extensions["retryAfterSeconds"] = math.Ceil(e.RetryAfter.Seconds())
	}
	return &gqlerror.Error{Message: renamed.Error(), Extensions: extensions}
}

var wordBreak = regexp.MustCompile(`[_-][a-z]`)

// fieldName returns GraphQL's name for a field, parameter or header of REST.
func fieldName(rest string) string {
	switch rest {
	case "limit":
		return "first"
	case "cursor":
		return "after"
	}
	return wordBreak.ReplaceAllStringFunc(strings.ToLower(rest), func(s string) string { return strings.ToUpper(s[1:]) })
}
