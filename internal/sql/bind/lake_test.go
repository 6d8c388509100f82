package bind

import (
	"context"

	"github.com/dovetail/dovetail/internal/table/dataset"
)

func (*session) OpenNamed(context.Context, []string, map[string]string) (*dataset.Table, error) {
	return nil, nil
}
