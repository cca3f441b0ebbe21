package sim

import (
	"net/http"
	"net/http/httptest"

	"github.com/gavel/gavel/pkg/model"
)

// Nowhere stands in for a model's URL under InProcess. Nothing is dialled.
const Nowhere = "http://model.invalid/v1"

// InProcess returns a client whose every request goes to a handler.
func InProcess(handler http.Handler) *model.Client {
	return model.NewClient(model.Options{HTTPClient: &http.Client{Transport: inProcess{handler}}})
}

type inProcess struct{ http.Handler }

func (p inProcess) RoundTrip(request *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	p.ServeHTTP(recorder, request)
	return recorder.Result(), nil
}
