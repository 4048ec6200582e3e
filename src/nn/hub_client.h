#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace reelflow::nn {

struct HubReply {
  int64_t status = 0;                          // 0 if no server answered.
  std::map<std::string, std::string> headers;  // Their names are in lower case.
  std::string failure;                         // Why the exchange broke off, if it did.

  std::string header(const std::string& name) const;  // Empty if absent.
  bool succeeded() const { return status == 200 || status == 206; }
  bool server_is_struggling() const { return status == 429 || status >= 500; }
};

// HTTP to the hub at HF_ENDPOINT. Redirects are followed, but the token goes only to the endpoint's own
// scheme, host and port. A stop request ends an exchange within about a second.
class HubClient {
 public:
  // Takes the body of a successful reply, piece by piece.
  using BodySink = std::function<void(const HubReply&, std::string_view)>;

  HubClient();

  const std::string& endpoint() const { return endpoint_; }
  std::string url_of(const std::string& id, const std::string& revision, const std::string& name) const;

  // Stops at a redirect that describes the file, as the hub's to its storage does, and reports it as 200.
  HubReply head(const std::string& url) const;
  HubReply get(const std::string& url, int64_t first_byte, const BodySink& sink) const;

 private:
  HubReply request(std::string url, int64_t first_byte, const BodySink& sink) const;

  std::string endpoint_;
  std::string origin_;  // Ends with the slash, so that no other host or port begins with it.
};

}  // namespace reelflow::nn
