#include "nn/hub_client.h"

#include <curl/curl.h>
#include <fmt/core.h>

#include <cctype>
#include <cstdlib>
#include <exception>
#include <memory>
#include <utility>

#include "base/error.h"
#include "base/stop.h"
#include "base/text.h"
#include "nn/hub_cache.h"

namespace reelflow::nn {
namespace {

constexpr int kMostRedirects = 10;
constexpr long kUsualPatience = 30;  // Seconds without a byte.
constexpr long kBufferBytes = 512 << 10;

// One request and its reply, without redirects. It is a HEAD unless there is a sink.
class Exchange {
 public:
  Exchange(const std::string& url, int64_t first_byte, const HubClient::BodySink& sink) : sink_(sink) {
    require(curl_ != nullptr, "libcurl starts");
    set(CURLOPT_URL, url.c_str());
    set(CURLOPT_NOBODY, sink ? 0L : 1L);
    if (first_byte > 0) set(CURLOPT_RANGE, fmt::format("{}-", first_byte).c_str());
    set(CURLOPT_USERAGENT, "reelflow");
    set(CURLOPT_ACCEPT_ENCODING, "identity");  // So that Content-Length is the file's size.
    set(CURLOPT_BUFFERSIZE, kBufferBytes);
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    if (const auto bundle = first_variable({"SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"})) {
      set(CURLOPT_CAINFO, bundle->c_str());
    }

    const auto given = first_variable({sink ? "HF_HUB_DOWNLOAD_TIMEOUT" : "HF_HUB_ETAG_TIMEOUT"});
    const long seconds = given ? std::strtol(given->c_str(), nullptr, 10) : 0;
    const long patience = seconds > 0 ? seconds : kUsualPatience;
    set(CURLOPT_CONNECTTIMEOUT, patience);
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, patience);

    set(CURLOPT_HEADERFUNCTION, &relay<&Exchange::take_header>);
    set(CURLOPT_HEADERDATA, this);
    set(CURLOPT_WRITEFUNCTION, &relay<&Exchange::take_body>);
    set(CURLOPT_WRITEDATA, this);
    set(CURLOPT_NOPROGRESS, 0L);
    set(CURLOPT_XFERINFOFUNCTION, &should_give_up);
  }
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;

  void authorise(const std::string& token) {
    if (token.empty()) return;
    set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    set(CURLOPT_XOAUTH2_BEARER, token.c_str());
  }

  HubReply perform() {
    const CURLcode code = curl_easy_perform(curl_.get());
    if (thrown_) std::rethrow_exception(thrown_);
    throw_if_stop_requested();
    if (code != CURLE_OK) reply_.failure = curl_easy_strerror(code);
    return reply_;
  }

  std::string redirect() const {
    const char* url = nullptr;
    curl_easy_getinfo(curl_.get(), CURLINFO_REDIRECT_URL, &url);
    return url != nullptr ? url : "";
  }

 private:
  template <typename Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(curl_.get(), option, value);
  }

  // An exception must not pass through libcurl, so it waits for perform().
  template <void (Exchange::*Take)(std::string_view)>
  static size_t relay(char* bytes, size_t size, size_t count, void* self) noexcept {
    auto* exchange = static_cast<Exchange*>(self);
    try {
      (exchange->*Take)({bytes, size * count});
      return size * count;
    } catch (...) {
      exchange->thrown_ = std::current_exception();
      return 0;
    }
  }

  static int should_give_up(void*, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
    return stop_requested() ? 1 : 0;
  }

  void take_header(std::string_view line) {
    long status = 0;
    curl_easy_getinfo(curl_.get(), CURLINFO_RESPONSE_CODE, &status);
    reply_.status = status;
    if (const size_t colon = line.find(':'); colon != std::string_view::npos) {
      reply_.headers[ascii_lower(line.substr(0, colon))] = trim(line.substr(colon + 1));
    }
  }

  void take_body(std::string_view bytes) {
    if (reply_.succeeded()) sink_(reply_, bytes);
  }

  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl_{curl_easy_init(), &curl_easy_cleanup};
  const HubClient::BodySink& sink_;
  HubReply reply_;
  std::exception_ptr thrown_;
};

std::string percent_encoded(std::string_view path) {
  std::string encoded;
  for (const unsigned char letter : path) {
    const bool plain =
        std::isalnum(letter) != 0 || std::string_view("/-._~").find(letter) != std::string::npos;
    encoded += plain ? std::string(1, letter) : fmt::format("%{:02X}", letter);
  }
  return encoded;
}

}  // namespace

std::string HubReply::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

HubClient::HubClient() : endpoint_(first_variable({"HF_ENDPOINT"}).value_or("https://huggingface.co")) {
  while (endpoint_.ends_with('/')) endpoint_.pop_back();
  if (!endpoint_.starts_with("https://") && !endpoint_.starts_with("http://")) {
    throw UserError({.subject = "HF_ENDPOINT",
                     .cause = "does not begin with https:// or http://",
                     .remedy = "set it to the address of a hub, or unset it"});
  }
  origin_ = endpoint_.substr(0, endpoint_.find('/', endpoint_.find("//") + 2)) + "/";
}

std::string HubClient::url_of(const std::string& id, const std::string& revision,
                              const std::string& name) const {
  return endpoint_ + percent_encoded(fmt::format("/{}/resolve/{}/{}", id, revision, name));
}

HubReply HubClient::head(const std::string& url) const { return request(url, 0, {}); }

HubReply HubClient::get(const std::string& url, int64_t first_byte, const BodySink& sink) const {
  return request(url, first_byte, sink);
}

HubReply HubClient::request(std::string url, int64_t first_byte, const BodySink& sink) const {
  std::map<std::string, std::string> hub_headers;
  for (int redirects = 0; redirects <= kMostRedirects; ++redirects) {
    Exchange exchange(url, first_byte, sink);
    if (url.starts_with(origin_)) exchange.authorise(hub_token());
    HubReply reply = exchange.perform();
    // What the hub said of the file holds, whichever server then delivers it.
    for (const char* name : {"x-repo-commit", "x-linked-etag", "x-linked-size"}) {
      if (reply.headers.contains(name)) hub_headers.try_emplace(name, reply.header(name));
      if (hub_headers.contains(name)) reply.headers[name] = hub_headers[name];
    }

    url = exchange.redirect();
    if (url.empty()) return reply;
    if (!sink && hub_headers.contains("x-linked-size")) return {.status = 200, .headers = reply.headers};
    const bool as_safe =
        url.starts_with("https://") || (url.starts_with("http://") && origin_.starts_with("http://"));
    if (!as_safe) return {.status = reply.status, .failure = "it redirects to an address that is not https"};
  }
  return {.status = 302, .failure = "it redirects in a loop"};
}

}  // namespace reelflow::nn
