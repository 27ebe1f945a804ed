// Work for a compiler: a few lines that bring in many templates.
#include <algorithm>
#include <future>
#include <map>
#include <regex>
#include <string>
long count(const std::vector<std::string> &lines) {
    std::regex word("([a-z]+)=([0-9]+)");
    std::map<std::string, std::vector<long>> seen;
    for (const auto &line : lines)
        for (std::sregex_iterator m(line.begin(), line.end(), word), end; m != end; ++m)
            seen[(*m)[1]].push_back(std::stol((*m)[2]));
    for (auto &entry : seen) std::stable_sort(entry.second.begin(), entry.second.end());
    return std::async([&] { return long(seen.size()); }).get();
}
